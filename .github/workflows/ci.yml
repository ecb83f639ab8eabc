name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # Docker's default profile forbids io_uring, and the tests need both drivers.
      options: --security-opt seccomp=unconfined --init
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
