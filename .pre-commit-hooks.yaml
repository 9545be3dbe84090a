- id: genetree
  name: genetree check
  description: Runs the project's guards on the staged change.
  entry: genetree check --staged
  language: python
  # It asks git for the change itself, since deleted files matter too.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
