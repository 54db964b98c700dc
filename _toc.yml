format: jb-book
root: notebooks/00_welcome
parts:
  - caption: Before you start
    chapters:
      - file: book/setup
      - file: book/data
  - caption: Sound and data
    chapters:
      - file: notebooks/01_listening
      - file: notebooks/02_data
      - file: notebooks/03_features
  - caption: Pruning and smoothness
    chapters:
      - file: notebooks/04_baseline
      - file: notebooks/05_pruning
      - file: notebooks/06_smoothness
      - file: notebooks/07_comparison
      - file: notebooks/08_thresholds
      - file: notebooks/09_verdict
  - caption: Timbre transfer
    chapters:
      - file: notebooks/10_ship_simulator
      - file: notebooks/11_vector_quantization
      - file: notebooks/12_adain
      - file: notebooks/13_judging_timbre
  - caption: Beyond the papers
    chapters:
      - file: notebooks/14_leakage
      - file: notebooks/15_repeats
      - file: notebooks/16_best
      - file: notebooks/17_synthetic_ships
      - file: notebooks/18_your_recordings
  - caption: Manual
    chapters:
      - file: book/recognition
      - file: book/timbre
      - file: book/runs
      - file: book/publishing
      - file: book/speed
      - file: book/api
  - caption: Appendices
    chapters:
      - file: book/paper_map
      - file: book/choices
      - file: book/glossary
      - file: book/bibliography
