# Runs `flotilla heal` on a schedule. The runner must be able to reach the machines over SSH.
name: heal
on:
  schedule: [{ cron: "*/10 * * * *" }]
concurrency: prod
jobs:
  heal:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: npm ci
      - run: npx flotilla heal --once --stack prod
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
