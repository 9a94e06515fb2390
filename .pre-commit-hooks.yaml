- id: edusim-diff
  name: edusim diff
  description: Fail if a staged edit changes the meaning of a prose file.
  entry: edusim diff --staged --check
  language: python
  language_version: python3.14
  # edusim asks git for the files, because pre-commit does not pass deleted ones.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
