site_name: gym_bandits
theme: readthedocs
strict: true
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members: false
            merge_init_into_class: true
nav:
  - index.md
  - tutorial.md
  - Bandits:
      - environments.md
      - contexts.md
      - data.md
  - Agents:
      - agents.md
      - plugins.md
      - rl.md
  - Experiments:
      - studies.md
      - results.md
      - tuning.md
      - attack.md
      - trace.md
      - paper.md
  - Decisions:
      - identification.md
      - logs.md
  - Evidence:
      - leaderboard.md
      - theory.md
      - textbook.md
      - reproduction.md
      - speed.md
      - comparison.md
  - Reference:
      - api.md
      - format.md
      - architecture.md
      - contributing.md
