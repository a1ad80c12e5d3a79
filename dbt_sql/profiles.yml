pipefail:
  target: study
  outputs:
    study:
      type: duckdb
      path: "{{ env_var('PIPEFAIL_WAREHOUSE') }}"
      threads: 1
      config_options:
        memory_limit: "{{ env_var('PIPEFAIL_MEMORY_LIMIT', '1000MB') }}"
        threads: "{{ env_var('PIPEFAIL_THREADS', '2') }}"
        autoinstall_known_extensions: false
