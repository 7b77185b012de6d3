# Judges staging every night, posts to Slack, and keeps an issue for each page that needs attention.
# Copy to .github/workflows/, and replace OWNER with the account that you get specjudge from.
name: specjudge nightly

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
      issues: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/specjudge@main
        with:
          with-slack: true
          with-issues: true
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          STAGING_QA_EMAIL: ${{ secrets.STAGING_QA_EMAIL }}
          STAGING_QA_PASSWORD: ${{ secrets.STAGING_QA_PASSWORD }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
