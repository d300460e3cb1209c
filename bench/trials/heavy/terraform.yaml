needs: [terraform, tofu]
fixtures:
  sites: |
    cat > main.tf <<'TF'
    terraform {
      required_providers {
        local  = { source = "registry.terraform.io/hashicorp/local" }
        random = { source = "registry.terraform.io/hashicorp/random" }
      }
    }
    locals { sites = { for n in range(12) : "site${n}" => 8000 + n } }
    resource "random_id" "token" {
      for_each    = local.sites
      byte_length = 8
    }
    resource "local_file" "config" {
      for_each = local.sites
      filename = "out/${each.key}.conf"
      content  = "listen ${each.value}\n\nworkers 4\n"
    }
    resource "terraform_data" "release" { input = { version = "1.4.0", replicas = 2 } }
    output "release" { value = terraform_data.release.input.version }
    TF
defaults:
  fixture: sites
  ignore: [.terraform, terraform.tfstate]  # each set-up draws new random IDs
cases:
  - name: terraform-plan
    setup: |
      export CHECKPOINT_DISABLE=1
      terraform init -plugin-dir "$RTK_TRIALS_HOME"/tasks/plugins && terraform apply -auto-approve
      sed -i 's/range(12)/range(1, 13)/; s/1\.4\.0/1.5.0/' main.tf
    command: CHECKPOINT_DISABLE=1 terraform plan
    keeps: &plan ['local_file\.config\["site0"\].* will be .*destroyed', 'random_id\.token\["site12"\].* will be created',
      'listen 8012', 'release.* will be updated in-place', '"1\.4\.0" .*->.* "1\.5\.0"', '2 to add, 1 to change, 2 to destroy']

  - name: tofu-plan
    setup: |
      tofu init -plugin-dir "$RTK_TRIALS_HOME"/tasks/plugins && tofu apply -auto-approve
      sed -i 's/range(12)/range(1, 13)/; s/1\.4\.0/1.5.0/' main.tf
    command: tofu plan
    keeps: *plan

  - name: plan-without-changes
    setup: tofu init -plugin-dir "$RTK_TRIALS_HOME"/tasks/plugins && tofu apply -auto-approve
    command: tofu plan
    keeps: ['No changes']

  - name: plan-with-an-error
    setup: tofu init -plugin-dir "$RTK_TRIALS_HOME"/tasks/plugins && sed -i 's/byte_length/byte_count/' main.tf
    command: tofu plan
    keeps: ['Unsupported argument', 'main\.tf line 10', 'byte_count', '"byte_length" is required']
