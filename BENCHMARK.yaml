name: edgebench
base_images:
  python:
    official_image: python:3.11
    extra_packages: [git, curl, jq, build-essential]
