# conda-forge has no llama-cpp-python for Python 3.15, so pip compiles it with the compiler listed here.
name: jb
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - c-compiler
  - cxx-compiler
  - pip
  - pip:
      - .
