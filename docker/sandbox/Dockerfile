# The image that sessions work in. Berth builds it on first start.
# It keeps to what the classic builder knows, so that it builds on engines without BuildKit.
ARG BASE_IMAGE=node:24-trixie-slim
FROM ${BASE_IMAGE}
USER root
ARG APT_MIRROR=

# Berth adds authorities.pem to this folder when NODE_EXTRA_CA_CERTS is set.
COPY . /tmp/build/
# Two layers, so that a build which was cut short carries on from the first.
RUN sh /tmp/build/install.sh basics
RUN sh /tmp/build/install.sh code_tools && rm -rf /tmp/build

USER 1000:1000
WORKDIR /workspace
