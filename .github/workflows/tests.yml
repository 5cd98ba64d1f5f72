name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Tests, linters, docs and the wheel
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends \
            texlive-latex-base texlive-latex-recommended poppler-utils
          bash .ci/run
      # Before UTF-8 mode is set below, so that it meets the system's own encoding.
      - name: The demo and its report
        if: runner.os != 'Linux'
        run: |
          python scripts/bootstrap.py demo
          "$(echo .venv/*/gym-bandits*)" report results
      # Without CI, the tests that need Chromium or LaTeX skip. Some tests write Greek to files.
      - name: Tests
        if: runner.os != 'Linux'
        run: env -u CI PYTHONUTF8=1 python scripts/bootstrap.py test -q
