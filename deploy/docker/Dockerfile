# From the root of a checkout:  docker build -f deploy/docker/Dockerfile -t lockstep .
# Tasks run inside the agent's container, so build an image FROM this one with the programs that they need.
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn --batch-mode --quiet -Dquick -Dmaven.test.skip -Pdistribution package

FROM debian:12-slim
COPY --from=build /src/orchestrator-cli/target/lockstep_*_all.deb /tmp/
# The user has a fixed number, which Kubernetes needs. A volume on /key takes its owner from here.
# hadolint ignore=DL3008
RUN useradd --uid 10001 --user-group --home-dir /var/lib/lockstep lockstep \
    && install -d -o lockstep -g lockstep -m 700 /key \
    && apt-get update \
    && apt-get install --yes --no-install-recommends libssl3 tini /tmp/lockstep_*_all.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/*.deb

USER 10001:10001
WORKDIR /var/lib/lockstep
ENV LOCKSTEP_DATA_DIR=/var/lib/lockstep LOCKSTEP_KEY_FILE=/key/cluster.key
# tini reaps the processes that tasks orphan, which a JVM does not.
ENTRYPOINT ["tini", "--", "lockstep"]
CMD ["--help"]
