//! The rest of a new pool's body, which scripts may give and the form does not draw.

use super::controls::{COUNT, SCRIPT, TEXT, WORDS, refused, rows, scripted, scripted_rows};
use crate::form::Control::{Boolean, Json, Number};
use crate::form::Field;

/// For any new pool.
pub fn common() -> Vec<Field> {
    let mut component = scripted("", &[(TEXT, "name version"), (Json, "config/custom_config")]);
    component.extend(scripted("/config", &[(scripted_rows(&[(TEXT, "name value")]), "envs")]));
    let top = [
        (
            TEXT,
            "auto_scaling/type interconnect_mode nodepool_info/resource_group_id nodepool_info/type \
             kubernetes_config/cpu_policy kubernetes_config/node_name_mode kubernetes_config/runtime \
             kubernetes_config/runtime_version",
        ),
        (Boolean, "kubernetes_config/cms_enabled tee_config/tee_enable"),
        (Json, "node_config/kubelet_configuration"),
        (rows("component", component), "node_components"),
    ];
    let retired = refused("/count", "ACK has deprecated this. Use `scaling_group.desired_size`.");
    [scripted("", &top), scaling_group(), retired].concat()
}

/// Those that ACK takes only for a pool inside a new cluster.
pub fn with_cluster() -> Vec<Field> {
    scripted("", &[(COUNT, "max_nodes"), (TEXT, "scaling_group/security_group_id")])
}

/// Those that ACK takes only for a pool that is added to a cluster.
pub fn added_later() -> Vec<Field> {
    let top = [
        (
            Boolean,
            "auto_mode/enable eflo_node_group/auto_attach_enabled host_network intranet \
             kubernetes_config/unschedulable scaling_group/enable_high_density_mode \
             scaling_group/security_hardening_os scaling_group/soc_enabled",
        ),
        (
            TEXT,
            "eflo_node_group/cluster_id eflo_node_group/group_id eflo_node_group/worker_ram_role_name \
             scaling_group/system_disk_snapshot_policy_id",
        ),
        (Json, "node_config/node_os_config"),
    ];
    let script = scripted("/kubernetes_config", &[(SCRIPT, "pre_user_data")]).into_iter().map(Field::secret);
    scripted("", &top).into_iter().chain(script).collect()
}

fn scaling_group() -> Vec<Field> {
    let data_disk = [
        (
            TEXT,
            "auto_snapshot_policy_id category device disk_name encrypted kms_key_id performance_level snapshot_id",
        ),
        (COUNT, "provisioned_iops size"),
        (Boolean, "bursting_enabled"),
    ];
    let disk_init = [(TEXT, "disk_name mkfs_type mount_target"), (Boolean, "local_disk mount_for_runtime")];
    let pattern = [
        (
            COUNT,
            "cores max_cpu_cores min_cpu_cores maximum_gpu_amount minimum_eni_ipv6_address_quantity \
             minimum_eni_private_ip_address_quantity minimum_eni_quantity",
        ),
        (Number, "memory max_memory_size min_memory_size"),
        (WORDS, "cpu_architectures excluded_instance_types instance_categories instance_type_families"),
        (TEXT, "instance_family_level"),
    ];
    let table = [
        (
            TEXT,
            "cpu_options/nested_virtualization deploymentset_id image_id instance_metadata_options/http_tokens \
             internet_charge_type multi_az_policy private_pool_options/id private_pool_options/match_criteria \
             ram_role_name resource_pool_options/strategy scaling_policy spot_strategy \
             system_disk_encrypt_algorithm system_disk_kms_key_id system_disk_performance_level",
        ),
        (
            Boolean,
            "compensate_with_on_demand login_as_non_root spot_instance_remedy system_disk_bursting_enabled \
             system_disk_encrypted",
        ),
        (
            COUNT,
            "auto_renew_period internet_max_bandwidth_out on_demand_base_capacity \
             on_demand_percentage_above_base_capacity spot_instance_pools system_disk_provisioned_iops",
        ),
        (
            WORDS,
            "rds_instances resource_pool_options/private_pool_ids security_group_ids system_disk_categories",
        ),
        (scripted_rows(&data_disk), "data_disks"),
        (scripted_rows(&disk_init), "disk_init"),
        (scripted_rows(&pattern), "instance_patterns"),
        (scripted_rows(&[(TEXT, "instance_type price_limit")]), "spot_price_limit"),
        (scripted_rows(&[(TEXT, "key value")]), "tags"),
    ];
    scripted("/scaling_group", &table)
}
