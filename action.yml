name: specjudge
description: Judge a deployed site against the Playwright specs you already have.
branding:
  icon: check-circle
  color: green

inputs:
  base-url:
    description: The site to judge. Default is the config's.
    default: ""
  working-directory:
    description: The folder that holds specjudge.toml, relative to the repository.
    default: .
  pages:
    description: Only these pages, separated by commas.
    default: ""
  fail-on:
    description: The mildest result that fails the step. One of fail, manual_review and never.
    default: fail
  with-slack:
    description: Post to Slack. Needs SLACK_WEBHOOK_URL in the step's env.
    default: "false"
  with-issues:
    description: Keep an issue for each page that needs attention. Needs the permission to write issues.
    default: "false"
  github-token:
    description: The token for issues.
    default: ${{ github.token }}
  shard:
    description: This job's part of the pages, as i/n. A later job sets merge.
    default: ""
  merge:
    description: Judge nothing, and join the results of this workflow run's shards.
    default: "false"
  arguments:
    description: More arguments for the command, one on each line.
    default: ""
  name:
    description: Names the cache and the artifact. Give each site or project its own.
    default: specjudge
  retention-days:
    description: How long the artifact is kept.
    default: "14"
  extras:
    description: Extras of the package to install, separated by commas, such as bedrock.
    default: ""

outputs:
  exit-code:
    description: The command's exit code.
    value: ${{ steps.run.outputs.exit-code }}
  status:
    description: The run's result. One of pass, fail, manual_review and skip, or empty if nothing ran.
    value: ${{ steps.run.outputs.status }}
  run-id:
    description: The stored run's id, or empty if nothing ran.
    value: ${{ steps.run.outputs.run-id }}
  artifact-url:
    description: Where the reports and the evidence can be downloaded. Empty on Enterprise Server.
    value: ${{ steps.upload.outputs.artifact-url }}
  artifact-folder:
    description: The folder that is uploaded, for a step of your own on Enterprise Server. Empty if nothing ran.
    value: ${{ steps.run.outputs.folder }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    # From the action's own folder: the package named specjudge on PyPI is someone else's.
    - name: Install specjudge
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        MERGE: ${{ inputs.merge }}
      run: |
        home="$RUNNER_TEMP/specjudge"
        "$PYTHON" -m venv "$home"
        "$home/bin/python" -P -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        if [ "$MERGE" != true ]; then "$home/bin/python" -P -m specjudge.browser.install; fi
        # Later steps get the command, and keep their own Python.
        mkdir -p "$home/path"
        ln -sf "$home/bin/specjudge" "$home/path/specjudge"
        echo "$home/path" >> "$GITHUB_PATH"

    - name: Restore plans, recordings and history
      uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.working-directory }}/.specjudge
        key: ${{ inputs.name }}/${{ github.run_id }}/${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}/

    # Enterprise Server refuses these versions of the artifact actions, and github.com any job that names the older ones.
    - name: Download the shards
      if: inputs.merge == 'true' && (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ runner.temp }}/${{ inputs.name }}-shards

    - id: run
      name: Run specjudge
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE_URL: ${{ inputs.base-url }}
        PAGES: ${{ inputs.pages }}
        FAIL_ON: ${{ inputs.fail-on }}
        WITH_SLACK: ${{ inputs.with-slack }}
        WITH_ISSUES: ${{ inputs.with-issues }}
        ISSUES_TOKEN: ${{ inputs.with-issues == 'true' && inputs.github-token || '' }}
        SHARD: ${{ inputs.shard }}
        MERGE: ${{ inputs.merge }}
        ARGUMENTS: ${{ inputs.arguments }}
        NAME: ${{ inputs.name }}
      run: |
        # The cache may hold the last run's reports, and older copies of plans that are committed.
        reports=.specjudge/reports
        rm -rf "$reports"
        git checkout --quiet -- .specjudge/plans 2> /dev/null || true

        if [ -n "$BASE_URL" ]; then export STAGING_QA_BASE_URL="$BASE_URL"; fi
        if [ "$MERGE" = true ]; then
          command=(merge)
          # A lone artifact is unpacked without a folder of its own.
          for ledger in "$RUNNER_TEMP/$NAME-shards"/{,*/}ledger.jsonl; do
            if [ -f "$ledger" ]; then command+=("${ledger%/*}"); fi
          done
        else
          command=(nightly --fail-on "$FAIL_ON" ${PAGES:+--pages "$PAGES"} ${SHARD:+--shard "$SHARD"})
        fi
        if [ "$WITH_SLACK" = true ]; then command+=(--with-slack); fi
        if [ "$WITH_ISSUES" = true ]; then
          command+=(--with-issues)
          export GITHUB_TOKEN="$ISSUES_TOKEN"
        fi
        unset ISSUES_TOKEN
        command+=(--html "$reports/report.html" --junit "$reports/junit.xml" --ctrf "$reports/ctrf.json")
        while read -r argument; do
          if [ -n "$argument" ]; then command+=("$argument"); fi
        done <<< "$ARGUMENTS"

        # The log quotes pages, and the runner must not take their text for its commands.
        python="$RUNNER_TEMP/specjudge/bin/python"
        resume=$("$python" -P -c "import secrets; print(secrets.token_hex())")
        echo "::stop-commands::$resume"
        code=0
        specjudge "${command[@]}" 2>&1 || code=$?
        echo "::$resume::"

        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        echo "artifact=$NAME${SHARD:+-shard-${SHARD%/*}}" >> "$GITHUB_OUTPUT"
        if [ ! -f "$reports/ctrf.json" ]; then exit "$code"; fi
        read -r run_id status < <("$python" -P -c "import json, sys
        report = json.load(sys.stdin)
        print(report['runId'], report['results']['extra']['status'])
        " < "$reports/ctrf.json")

        # The artifact: report.html beside all that it links to, and what show and merge need of .specjudge.
        folder=$(mktemp -d "$RUNNER_TEMP/specjudge-artifact-XXXXXX")
        printf '%s\n' "run-id=$run_id" "status=$status" "folder=$folder" >> "$GITHUB_OUTPUT"
        mkdir "$folder/runs"
        for name in reports "runs/$run_id" ledger.jsonl plans recordings; do
          if [ -e ".specjudge/$name" ]; then cp -R ".specjudge/$name" "$folder/$name"; fi
        done
        if specjudge report --run "$run_id" --out "$folder.zip"; then "$python" -P -m zipfile -e "$folder.zip" "$folder"; fi
        exit "$code"

    # A failing run is the one whose history matters most. Shards leave this to the job that merges them.
    - name: Save plans, recordings and history
      if: always() && steps.run.outputs.exit-code != '' && inputs.shard == ''
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.working-directory }}/.specjudge
        key: ${{ inputs.name }}/${{ github.run_id }}/${{ github.run_attempt }}

    - id: upload
      name: Upload the reports and the evidence
      if: always() && steps.run.outputs.folder != '' && (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      # A full storage quota says nothing of the site. A shard's upload is its result, though.
      continue-on-error: ${{ inputs.shard == '' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ steps.run.outputs.folder }}
        overwrite: true
        retention-days: ${{ inputs.retention-days }}
