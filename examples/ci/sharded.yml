# Splits the pages over four machines, then joins their results and notifies once.
# Copy to .github/workflows/, and replace OWNER with the account that you get specjudge from.
name: specjudge nightly, sharded

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

# Runs share one account and one history, so they take turns.
concurrency:
  group: specjudge-staging
  queue: max # or a run that joins the queue cancels the one that is waiting, even a deploy

jobs:
  judge:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: staging # holds the site's secrets
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/specjudge@main
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          STAGING_QA_EMAIL: ${{ secrets.STAGING_QA_EMAIL }}
          STAGING_QA_PASSWORD: ${{ secrets.STAGING_QA_PASSWORD }}

  merge:
    needs: judge
    if: ${{ !cancelled() }} # also after a shard that failed
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      issues: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/specjudge@main
        with:
          merge: true
          with-slack: true
          with-issues: true
        env:
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
