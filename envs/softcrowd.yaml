# For `snakemake --sdm conda`. Snakemake adds its own site-packages to each job's path, so every compiled
# dependency is listed here to take precedence. softcrowd itself comes from beside the workflow.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - chardet==7.8.0
      - clevercsv==0.8.5
      - crowd-kit==1.4.2
      - filelock==4.7.0
      - huggingface-hub==2.8.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.0.0
      - pooch==1.9.0
      - protobuf==7.37.1
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - sentencepiece==0.2.3
      - threadpoolctl==3.8.0
      - tokenizers==0.23.3
      - torch==2.13.0
      - tqdm==4.70.2
      - transformers==5.27.1
      - xopen==2.1.0
