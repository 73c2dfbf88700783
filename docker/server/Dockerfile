# Berth's server. Its context is the repository: docker build -f docker/server/Dockerfile .
# It keeps to what the classic builder knows, so that it builds on engines without BuildKit.
# The base is Debian or Ubuntu with Node.js 20.20 or later.
ARG BASE_IMAGE=node:24-trixie-slim

FROM ${BASE_IMAGE} AS dependencies
USER root
# SQLite is compiled where its ready build cannot be downloaded.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates g++ make python3
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
  && JOBS=max npm rebuild better-sqlite3 \
  && cd node_modules/better-sqlite3 \
  && rm -rf deps build/Release/obj build/Release/obj.target build/Release/*.a

FROM ${BASE_IMAGE} AS package
USER root
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund --cache /tmp/npm && rm -rf /tmp/npm
COPY . .
RUN npm pack --loglevel=warn \
  && mkdir /package && tar -xzf berth-ide-*.tgz -C /package --strip-components=1 \
  && rm -rf .next .cache out dist

FROM ${BASE_IMAGE}
USER root
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
  && rm -rf /var/lib/apt/lists/* \
  # ssh does not run for a user without a name.
  && (getent passwd 1000 > /dev/null || useradd --uid 1000 --create-home berth) \
  && install -d -o 1000 -g 1000 -m 700 /data \
  && ln -s /opt/berth-ide/dist/berth.js /usr/local/bin/berth
COPY --from=dependencies /build/node_modules /opt/berth-ide/node_modules
COPY --from=package /package /opt/berth-ide

USER 1000:1000
WORKDIR /data
ENV HOST=0.0.0.0 BERTH_DATA_DIR=/data BERTH_SANDBOX=docker
VOLUME /data
EXPOSE 3000
# Berth is healthy once sessions can run, and its first start builds the sandbox image.
HEALTHCHECK --interval=15s --timeout=10s --start-period=15m \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT || 3000}/api/v1/health`).then(async (answer) => { console.log(await answer.text()); process.exit(answer.ok ? 0 : 1); })"]
ENTRYPOINT ["berth"]
CMD ["serve"]
