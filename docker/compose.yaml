# The node with Orthanc as its PACS. Only Orthanc's page is published, and only to this machine.
#   PACS_PASSWORD=... docker compose -f docker/compose.yaml up --build
name: cadnode

services:
  cadnode:
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    ulimits: {core: 0} # A core dump would hold patients' images.
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - spool:/var/lib/cadnode
      - ./cadnode.conf:/etc/cadnode/cadnode.conf:ro

  orthanc:
    image: orthancteam/orthanc
    restart: unless-stopped
    environment:
      PACS_PASSWORD: ${PACS_PASSWORD:?set it to the password that Orthanc's user admin is to have}
    ports: ["127.0.0.1:8042:8042"]
    volumes:
      - pacs:/var/lib/orthanc/db
      - ./orthanc.json:/etc/orthanc/orthanc.json:ro

volumes:
  spool:
  pacs:
