# Runners of other tools, Python's linters, and terraform.
conda_install tasks mise=2026.4.3 just=1.48.1 go-task=3.51.1 terraform=1.15.5 opentofu=1.11.5 \
  terraform-provider-local=2.9.0 terraform-provider-random=3.9.0
python3 -m venv "$tools/tasks/python"
"$tools/tasks/python/bin/pip" install -q pre-commit==4.7.0 pre-commit-hooks==6.0.0 prek==0.6.1 tox==4.71.1 \
  nox==2026.10.20 coverage==7.18.0 flake8==7.5.0 pylint==4.2.1
"$tools/tasks/python/bin/pip" download -q -d "$tools/wheels" toolz==1.2.0 pytest==9.2.0
PATH=$tools/conda/bin:$PATH npm install --silent --prefix "$tools/tasks/node" turbo@2.11.14 pyright@1.1.414 lint-staged@16.4.0
ln -sf "$tools"/tasks/bin/{mise,just,task,terraform,tofu} "$tools"/tasks/node/node_modules/.bin/{turbo,pyright,lint-staged} \
  "$tools"/tasks/python/bin/{pre-commit,prek,tox,nox,coverage,flake8,pylint} \
  "$tools"/tasks/python/bin/{trailing-whitespace-fixer,end-of-file-fixer,check-{ast,json,yaml,toml,xml,merge-conflict}} \
  "$tools/bin/"
