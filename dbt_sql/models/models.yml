version: 2

sources:
  - name: intake
    schema: main
    tables:
      # A segment is a basic unit or, in a study without them, a pipe.
      - name: segments
      - name: year_inventories
      - name: failures
      - name: segment_failures
      - name: record_period

# `sees` is how far past 1 January of its forecast year a model's rows look: "nothing", the "year"
# itself, or the longest "horizon". A change to a later failure leaves those rows current.
models:
  - name: record_years
    description: >
      One row per year, from the start of the records to the year after their end, with the days
      of it that were recorded, and the inventory that it is forecast from: the latest export before
      it, or else the earliest.
    config: {meta: {sees: year}}
    data_tests:
      - one_row_per: {arguments: {key: forecast_year}}

  - name: watched_years
    description: >
      One row per forecast year and earlier year: how much of that year was watched. A part year
      counts by the share of failures that fell on its days in the whole years known by then.
    config: {meta: {sees: nothing}}
    data_tests:
      - one_row_per: {arguments: {key: "forecast_year, year"}}
      - every_row: {arguments: {holds: "year < forecast_year and share > 0 and share <= 1"}}

  - name: service_lives
    description: >
      One row per inventory and pipe, with its attributes as recorded, and the first and the last
      recorded year that it began in service.
    config: {meta: {sees: nothing}}
    data_tests:
      - one_row_per: {arguments: {key: pipe_key}}

  - name: snapshots
    description: >
      One row per forecast year and pipe in service on its 1 January, with the pipe's attributes.
      A year is ranked from its own inventory. Each later inventory has rows for it too, which
      the later years learn from.
    config: {meta: {sees: nothing}}

  - name: exposures
    description: >
      One row per forecast year and span of service that began by then: the years for which the
      failures of such a pipe had been recorded.
    config: {meta: {sees: nothing}}

  - name: failure_counts
    description: One row per year and pipe that failed in it.
    config: {meta: {sees: year}}
    data_tests:
      - one_row_per: {arguments: {key: "forecast_year, pipe_key"}}

  - name: failure_histories
    description: >
      One row per forecast year and pipe that had failed before it: how often, and how long ago.
    config: {meta: {sees: nothing}}
    data_tests:
      - every_row: {arguments: {holds: "past_failures > 0 and years_since_failure > 0"}}

  - name: features
    description: >
      One row per forecast year and pipe in service: all that was known of the pipe before
      1 January and needs no fit.
    config: {meta: {sees: nothing}}
    data_tests:
      # The last year stands for all: every year together can be tens of millions of rows.
      - one_row_per: {arguments: {key: pipe_id, last_year_only: true}}
      - every_row:
          arguments:
            holds: "length_m > 0 and years_watched >= 0 and coalesce(age_years, 1) > 0"
            last_year_only: true

  - name: label_windows
    description: >
      One row per snapshot year and horizon that lies wholly inside the records. The leakage gap
      is `known_from_year`: no model for an earlier year may learn from that label.
    config: {meta: {sees: horizon}}
    data_tests:
      - every_row: {arguments: {holds: "known_from_year = forecast_year + horizon"}}

  - name: labels
    description: >
      One row per label window and pipe of its snapshot that failed within it. A pipe of the
      snapshot that has no row did not fail.
    config: {meta: {sees: horizon}}
    data_tests:
      - one_row_per: {arguments: {key: "forecast_year, horizon, pipe_key"}}
