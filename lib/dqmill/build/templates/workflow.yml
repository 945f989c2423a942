# Builds and checks the dataset, and shows what changed on the run's summary page.
# DVC's remote must be one that GitHub can reach, with its credentials among the secrets.
name: Dataset

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    env:
      DVC_NO_ANALYTICS: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          # Earlier releases are the baseline of history checks.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "PYTHON_VERSION"
          cache: pip
      - name: Install
        run: python -m pip install --requirement requirements.txt
      - name: Pull the data
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
        run: dvc pull
      - name: Build and check
        # Errors quote cells, and this log is as public as the repository.
        run: |
          make > "$RUNNER_TEMP/make.log" 2>&1 || {
            echo "::error::The build or a check failed. See the summary, and run make for the rows."
            exit 1
          }
      - name: Summary
        if: ${{ !cancelled() }}
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          BASE: ${{ github.event.pull_request.base.sha }}
        run: dq diff ${BASE:+"$BASE"} --format markdown >> "$GITHUB_STEP_SUMMARY"
