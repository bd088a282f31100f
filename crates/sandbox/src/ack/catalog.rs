//! What is on offer: versions, images and runtimes.

use serde_json::{Value, json};

pub const ACCOUNT: &str = "1629816800000042";
pub const IMAGE: &str = "aliyun_3_x64_20G_alibase_20241218.vhd";
pub const NEWER_IMAGE: &str = "aliyun_3_x64_20G_container_optimized_alibase_20250629.vhd";
pub const RUNTIMES: [&str; 2] = ["1.6.38", "2.1.4"];

/// Oldest first.
pub const VERSIONS: [&str; 6] = [
    "1.30.7-aliyun.1",
    "1.31.9-aliyun.1",
    "1.32.1-aliyun.1",
    "1.32.7-aliyun.1",
    "1.33.3-aliyun.1",
    "1.34.1-aliyun.1",
];

pub fn is_creatable(version: &str) -> bool {
    VERSIONS[3..].contains(&version)
}

/// The later patches, and those of the next minor version.
pub fn upgrades(version: &str) -> Vec<&'static str> {
    let later = VERSIONS.into_iter().skip_while(|known| *known != version).skip(1);
    later.filter(|later| minor(later) <= minor(version) + 1).collect()
}

pub fn entry(version: &str) -> Value {
    let image = |id, name, kind| {
        json!({
            "image_id": id, "image_name": name, "image_type": kind, "platform": "AliyunLinux", "os_version": "3.2104",
            "os_type": "Linux", "image_category": "system", "architecture": "x86_64",
        })
    };
    let year = 2025 + minor(version).saturating_sub(30) / 2;
    json!({
        "version": version, "creatable": is_creatable(version),
        "release_date": format!("{year}-01-30T00:00:00Z"), "expiration_date": format!("{}-07-30T00:00:00Z", year + 1),
        "capabilities": {"AnyAZ": true, "ChargeType": "PostPaid"},
        "meta_data": {"KubernetesVersion": version, "SubClass": "default", "ServiceCIDR": ""},
        "images": [
            image(IMAGE, "Alibaba Cloud Linux 3.2104", "AliyunLinux3"),
            image(NEWER_IMAGE, "Alibaba Cloud Linux 3.2104 容器优化版", "AliyunLinux3ContainerOptimized"),
        ],
        "runtimes": RUNTIMES.map(|version| json!({"name": "containerd", "version": version})),
    })
}

fn minor(version: &str) -> u32 {
    version.split('.').nth(1).and_then(|minor| minor.parse().ok()).unwrap_or_default()
}
