# Judges staging in a scheduled pipeline, or one started by hand.
# Copy into .gitlab-ci.yml, and replace OWNER with the account that you get specjudge from.
# Set ANTHROPIC_API_KEY, STAGING_QA_EMAIL, STAGING_QA_PASSWORD and SLACK_WEBHOOK_URL as masked, protected variables.
specjudge:
  image: python:3.12-bookworm
  timeout: 1h
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  resource_group: specjudge-staging # runs share one account and one history, so they take turns
  cache:
    key: specjudge
    when: always
    paths:
      - .specjudge/
  before_script:
    - apt-get update && apt-get install --yes chromium chromium-headless-shell
    - pip install "git+https://github.com/OWNER/specjudge@main"
    # The cache may hold the last run's reports, and older copies of plans that are committed.
    - rm -rf .specjudge/reports
    - git checkout --quiet -- .specjudge/plans 2> /dev/null || true
  script:
    - specjudge nightly --with-slack --html report.zip --junit .specjudge/reports/junit.xml
  artifacts:
    when: always
    access: developer
    expire_in: 14 days
    paths:
      - report.zip # the HTML report with its evidence
      - .specjudge/ # for the screenshots in the test tab
    reports:
      junit: .specjudge/reports/junit.xml
