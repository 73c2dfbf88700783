ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY authorities.pem /tmp/
RUN set -eu; export DEBIAN_FRONTEND=noninteractive; \
  apt='apt-get -q -y -o Acquire::Retries=3 -o Dpkg::Options::=--force-unsafe-io'; \
  if [ -s /tmp/authorities.pem ]; then apt="$apt -o Acquire::https::CAInfo=/tmp/authorities.pem"; fi; \
  mkdir -p /etc/postgresql-common/createcluster.d /docker-entrypoint-initdb.d; \
  echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/none.conf; \
  $apt update; \
  $apt install --no-install-recommends passwd; \
  groupadd --system --gid 999 postgres; \
  useradd --system --uid 999 --gid 999 --home-dir /var/lib/postgresql --shell /bin/bash postgres; \
  $apt install --no-install-recommends postgresql-17 libnss-wrapper; \
  apt-get clean; rm -rf /var/lib/apt/lists/* /tmp/authorities.pem; \
  install -d -o postgres -g postgres -m 3777 /var/run/postgresql; \
  install -d -o postgres -g postgres -m 1777 /var/lib/postgresql/data
ENV PATH=/usr/lib/postgresql/17/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
  PGDATA=/var/lib/postgresql/data LANG=C.UTF-8
COPY docker-entrypoint.sh /usr/local/bin/
VOLUME /var/lib/postgresql/data
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]
