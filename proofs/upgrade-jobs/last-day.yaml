schedule: {cron: "0 0 L * *"}
phases:
  - {name: close, run: "true"}
