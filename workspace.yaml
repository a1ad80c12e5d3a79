# The assets of the study whose folder is in PIPEFAIL_STUDY. `pipefail ui STUDY` sets that for you.
load_from:
  - python_module:
      module_name: pipefail_assets.definitions
      location_name: pipefail
