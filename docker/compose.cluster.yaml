# Add `-f docker/compose.cluster.yaml` to have two workers do the node's jobs, through a NATS server with TLS and a
# password. `--scale worker=N` changes their number. For a GPU, give `worker` what compose.cuda.yaml gives the node.
services:
  keys:
    image: alpine/openssl
    entrypoint: [sh, /make-keys, nats, /server, /login]
    network_mode: none
    volumes:
      - ./cluster/make-keys:/make-keys:ro
      - server-keys:/server
      - login:/login

  nats:
    image: nats:2.9
    command: [--config, /etc/nats/nats.conf]
    restart: unless-stopped
    depends_on:
      keys: {condition: service_completed_successfully}
    volumes:
      - ./cluster/nats.conf:/etc/nats/nats.conf:ro
      - server-keys:/etc/nats/keys:ro
      - queue:/data

  cadnode:
    command: [serve, --config, /etc/cadnode/cluster/listener.conf]
    depends_on: [nats]
    volumes:
      - ./cluster:/etc/cadnode/cluster:ro
      - login:/etc/cadnode/login:ro

  worker:
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    command: [worker, --config, /etc/cadnode/cluster/worker.conf]
    deploy: {replicas: 2}
    depends_on: [nats]
    healthcheck: {disable: true}
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    ulimits: {core: 0}
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - ./cluster:/etc/cadnode/cluster:ro
      - login:/etc/cadnode/login:ro

volumes:
  server-keys:
  login:
  queue:
