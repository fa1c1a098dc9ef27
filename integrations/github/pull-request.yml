# Checks a pull request against its merge base. Copy this to .github/workflows/, and replace OWNER and COMMIT.
name: Timeless

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  actions: read # these two are for the SARIF upload
  security-events: write
  contents: read

concurrency:
  group: timeless-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install the app's dependencies
        run: python -m pip install -r requirements.txt

      - name: Install Timeless and find the merge base
        uses: OWNER/timeless@COMMIT
        with:
          task: prepare

      - name: Pull the latest flights
        env:
          STORE: ${{ vars.TIMELESS_STORE }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.FLIGHTS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.FLIGHTS_SECRET_ACCESS_KEY }}
        run: timeless pull --store "${STORE:?set the variable TIMELESS_STORE}" --since 1d --to "$RUNNER_TEMP/flights"

      - name: Run the gate, apocalypse and the replays
        uses: OWNER/timeless@COMMIT
        with:
          task: check
          store: ${{ runner.temp }}/flights
          # A reviewer adds this label to a pull request that is meant to change what production does.
          advisory: ${{ contains(github.event.pull_request.labels.*.name, 'changes-behaviour') && 'replays' || '' }}

      - name: Upload the findings
        if: ${{ !cancelled() && hashFiles('timeless.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: timeless.sarif
