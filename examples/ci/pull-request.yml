# Fails a pull request that removes, skips or loosens a check. It opens no site, and needs no secret.
# Copy to .github/workflows/, and replace OWNER with the account that you get specjudge from.
name: specjudge lint

on: pull_request

permissions: {}

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2 # the merge commit, whose first parent is the base branch
          persist-credentials: false
      - run: pipx install "git+https://github.com/OWNER/specjudge@main"
      - run: specjudge lint --against HEAD^1
