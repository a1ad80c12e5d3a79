name: pipefail
profile: pipefail
config-version: 2

flags:
  send_anonymous_usage_stats: false
  version_check: false
  use_colors: false

models:
  pipefail:
    # Whatever has a row for every pipe and year stays a view: stored, it would not fit a laptop.
    +materialized: view
