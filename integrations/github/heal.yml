# Heals the last day's failures, and opens a pull request for each fix.
# Copy this to .github/workflows/, and replace OWNER and COMMIT.
name: Heal

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: heal

jobs:
  heal:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false # or the app and the fixer could read a token that pushes

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install the app's dependencies
        run: python -m pip install -r requirements.txt

      - name: Install the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          # Ubuntu 24.04 denies bubblewrap the user namespace that it needs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Install Timeless and fetch the earlier fixes
        uses: OWNER/timeless@COMMIT
        with:
          task: prepare

      - name: Pull the latest flights
        env:
          STORE: ${{ vars.TIMELESS_STORE }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.FLIGHTS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.FLIGHTS_SECRET_ACCESS_KEY }}
        run: timeless pull --store "${STORE:?set the variable TIMELESS_STORE}" --since 2d --to "$RUNNER_TEMP/flights"

      - name: Heal
        id: heal
        uses: OWNER/timeless@COMMIT
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          task: heal
          store: ${{ runner.temp }}/flights
          since: 26h # scheduled runs start late
          fixer: anthropic

      - name: Open a pull request for each fix
        # Also when another failure wasn't healed.
        if: ${{ !cancelled() && steps.heal.outcome != 'skipped' }}
        uses: OWNER/timeless@COMMIT
        with:
          task: propose
