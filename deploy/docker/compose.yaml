# A whole cluster on one machine, to try Lockstep out: three ZooKeeper servers, three agents and the dashboard.
#
#   docker compose -f deploy/docker/compose.yaml up --build --detach
#   docker compose -f deploy/docker/compose.yaml logs dashboard        # the link
#   docker compose -f deploy/docker/compose.yaml exec agent1 \
#     lockstep submit /usr/share/lockstep/job-specs/wordcount.yaml --wait
name: lockstep

x-member: &member
  image: lockstep
  pull_policy: never
  restart: unless-stopped
  environment:
    LOCKSTEP_ZK: zookeeper1,zookeeper2,zookeeper3
  depends_on:
    keygen: {condition: service_completed_successfully}

x-agent: &agent
  <<: *member
  command: agent --listen 0.0.0.0:7070
  stop_grace_period: 2m

services:
  keygen:
    image: lockstep
    build: {context: ../.., dockerfile: deploy/docker/Dockerfile}
    entrypoint: [sh, -c, "test -f /key/cluster.key || lockstep keygen"]
    command: []
    volumes: ["key:/key"]

  zookeeper1:
    <<: *member
    command: zookeeper --id 1 --peers zookeeper1,zookeeper2,zookeeper3 --listen 0.0.0.0:2181
    volumes: ["key:/key:ro", "zookeeper1:/var/lib/lockstep"]
  zookeeper2:
    <<: *member
    command: zookeeper --id 2 --peers zookeeper1,zookeeper2,zookeeper3 --listen 0.0.0.0:2181
    volumes: ["key:/key:ro", "zookeeper2:/var/lib/lockstep"]
  zookeeper3:
    <<: *member
    command: zookeeper --id 3 --peers zookeeper1,zookeeper2,zookeeper3 --listen 0.0.0.0:2181
    volumes: ["key:/key:ro", "zookeeper3:/var/lib/lockstep"]

  agent1:
    <<: *agent
    hostname: agent1
    volumes: ["key:/key:ro", "agent1:/var/lib/lockstep"]
  agent2:
    <<: *agent
    hostname: agent2
    volumes: ["key:/key:ro", "agent2:/var/lib/lockstep"]
  agent3:
    <<: *agent
    hostname: agent3
    volumes: ["key:/key:ro", "agent3:/var/lib/lockstep"]

  dashboard:
    <<: *member
    command: dashboard --listen 0.0.0.0:8480
    ports: ["127.0.0.1:8480:8480"]
    volumes: ["key:/key:ro"]

volumes:
  key:
  zookeeper1:
  zookeeper2:
  zookeeper3:
  agent1:
  agent2:
  agent3:
