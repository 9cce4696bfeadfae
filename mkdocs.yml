site_name: Pagefarm
site_dir: build/site
strict: true
theme:
  name: mkdocs
  color_mode: auto
  highlightjs: false # it would come from another host
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - install.md
  - tutorial.md
  - How to:
      - how-to/folder.md
      - how-to/bucket.md
      - how-to/retrieval.md
      - how-to/languages.md
      - how-to/gpus.md
      - how-to/vision.md
      - how-to/doubtful-pages.md
      - how-to/console.md
      - how-to/webhooks.md
      - how-to/operations.md
      - how-to/compose.md
      - how-to/kubernetes.md
      - how-to/capacity.md
      - how-to/keys.md
      - how-to/security.md
      - how-to/plugin.md
  - Reference:
      - reference/commands.md
      - reference/job-options.md
      - reference/settings.md
      - reference/codes.md
      - reference/api.md
      - reference/mineru-api.md
      - reference/python.md
      - reference/documents.md
      - reference/office.md
      - reference/other-types.md
      - reference/engines.md
      - reference/mineru.md
      - reference/vision-models.md
      - reference/results.md
      - reference/what-has-been-run.md
      - reference/glossary.md
  - Design:
      - design/architecture.md
      - design/benchmarks.md
