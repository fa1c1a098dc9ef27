name: Timeless
description: Check a pull request against production's flights, or heal production's failures.

inputs:
  task:
    description: prepare, and then check, or heal and propose. Each is a step of its own, so that it gets only its own secrets.
    required: true
  working-directory:
    description: The folder that the app runs in.
    default: .
  token:
    description: For prepare, to fetch, and for propose, to push and open pull requests. No other task gets it.
    default: ${{ github.token }}
  base:
    description: For prepare, the branch or commit to find the merge base with. For propose, the branch to merge into.
    default: ${{ github.base_ref || github.ref_name }}
  store:
    description: For check and heal, a folder of flights or an s3:// URL. By default, the one in the settings.
    default: ""
  app:
    description: For check and heal, the app as MODULE:ATTRIBUTE. By default, the one in the settings or the flights.
    default: ""
  advisory:
    description: For check, those of gate, apocalypse and replays whose findings are reported and don't fail the step.
    default: ""
  sarif:
    description: For check, the file to write the findings to.
    default: timeless.sarif
  since:
    description: For heal, how far back to look for failures.
    default: 24h
  agent:
    description: For heal, the command of a coding agent. Give this or fixer.
    default: ""
  allow:
    description: For heal, further paths that the sandbox opens, one on each line.
    default: ""
  fixer:
    description: For heal, anthropic or openai.
    default: ""
  model:
    description: For heal, the fixer's model.
    default: ""
  rounds:
    description: For heal, the limit of attempts at one failure.
    default: ""
  tokens:
    description: For heal, the fixer's limit of tokens.
    default: ""
  require:
    description: For heal, proven to refuse a fix that is only simulated.
    default: ""

# Inputs reach the commands as variables and never as part of a script, so none can run as code.
# -P keeps the repository's own modules from standing in for pip or for Timeless.
runs:
  using: composite
  steps:
    - name: Install Timeless
      if: inputs.task == 'prepare'
      shell: bash
      run: python -P -m pip install --quiet --disable-pip-version-check "${GITHUB_ACTION_PATH}[agents,graph,s3]"

    - name: Use the repository
      if: inputs.task == 'prepare' || inputs.task == 'propose'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_TASK: ${{ inputs.task }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_BASE: ${{ inputs.base }}
      run: python -P -m heal.ci

    - name: Use the app
      if: inputs.task != 'prepare' && inputs.task != 'propose'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_TASK: ${{ inputs.task }}
        INPUT_STORE: ${{ inputs.store }}
        INPUT_APP: ${{ inputs.app }}
        INPUT_ADVISORY: ${{ inputs.advisory }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_FIXER: ${{ inputs.fixer }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_ROUNDS: ${{ inputs.rounds }}
        INPUT_TOKENS: ${{ inputs.tokens }}
        INPUT_REQUIRE: ${{ inputs.require }}
      run: python -P -m heal.ci
