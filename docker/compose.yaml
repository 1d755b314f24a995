# JupyterLab at http://127.0.0.1:8888, with the token that it prints.
#   docker compose -f docker/compose.yaml up lab       # with a GPU
#   docker compose -f docker/compose.yaml up lab-cpu   # without one
x-lab: &lab
  build:
    context: ..
    dockerfile: docker/Dockerfile
  image: gpu-apriori
  platform: linux/amd64
  entrypoint: [jupyter, lab, --ip=0.0.0.0, --port=8888, --no-browser]
  ports: ["127.0.0.1:8888:8888"]
  volumes:
    - home:/home/analyst
    - ${DATA:-../examples}:/home/analyst/data:ro

services:
  lab:
    <<: *lab
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
  lab-cpu:
    <<: *lab
    profiles: [cpu]

volumes:
  home:
