# Judges each deploy to staging, then lets the gate decide whether it may go further.
# Copy the judge job into your deploy workflow, and replace OWNER with the account that you get specjudge from.
name: deploy to staging

on:
  push:
    branches: [main]

permissions: {}

# No other deploy or run starts while this one is being judged.
concurrency:
  group: specjudge-staging
  queue: max # or a run that joins the queue cancels the one that is waiting, even a deploy

jobs:
  deploy:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: ./deploy.sh staging # your own deploy, which ends once the new build answers

  judge:
    needs: deploy
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: staging # holds the site's secrets
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/specjudge@main
        with:
          fail-on: never # the gate decides, as it knows of acks; a site that wasn't tested still fails here
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          STAGING_QA_EMAIL: ${{ secrets.STAGING_QA_EMAIL }}
          STAGING_QA_PASSWORD: ${{ secrets.STAGING_QA_PASSWORD }}
      - run: specjudge gate --max-age 1h
