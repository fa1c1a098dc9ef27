- id: sparda-gate
  name: sparda gate
  description: Blocks a commit that weakens a backend's protections.
  entry: sparda gate
  language: python
  additional_dependencies: [msgspec, pyyaml, sqlglot, tree-sitter, tree-sitter-python, tree-sitter-typescript]
  pass_filenames: false
  always_run: true
