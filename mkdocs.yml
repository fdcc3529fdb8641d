site_name: omicsieve
site_description: Biomarkers from few samples and many genes
# Links that name their file also work from a folder, with no server.
use_directory_urls: false
exclude_docs: /hooks/
hooks: [docs/hooks/python_reference.py, docs/hooks/cpp_reference.py]

theme:
  name: readthedocs
  navigation_depth: 3
  highlightjs: false
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - tables
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # GitHub's anchors, so that a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            docstring_options: { warnings: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - index.md
  - Guide:
      - guide/tutorial-selection.md
      - guide/tutorial-scan.md
      - guide/inputs.md
      - guide/formats.md
      - guide/study.md
      - guide/selection.md
      - guide/signature.md
      - guide/grace.md
      - guide/kernel-tests.md
      - guide/scan.md
      - guide/reports.md
      - guide/command-line.md
      - guide/glossary.md
  - Methods:
      - methods/study.md
      - methods/null-model.md
      - methods/selection.md
      - methods/markers.md
      - methods/gene-sets.md
      - methods/grace.md
      - methods/signature.md
      - methods/kernels.md
      - methods/overall-test.md
      - methods/component-tests.md
      - methods/scan.md
  - Validation:
      - validation/selection-error-rates.md
      - validation/selection-ablation.md
      - validation/markers.md
      - validation/paper-selection.md
      - validation/signature.md
      - validation/kernel-levels.md
      - validation/designs.md
      - validation/component-level.md
      - validation/kernel-power.md
      - validation/kernel-constants.md
      - validation/scan.md
      - validation/repeats-and-missing.md
      - validation/performance.md
      - validation/benchmarks.md
  - Reference:
      - api.md
      - reference/python.md
      - cpp.md
      - reference/cpp.md
  - Developing:
      - contributing.md
      - development.md
