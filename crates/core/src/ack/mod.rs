//! Alibaba Cloud Container Service for Kubernetes (ACK): its actions, and the names that this crate and the
//! adapter share.

mod steering;

use crate::provider::Provider;

const EXAMPLE_CONFIG: &str = r#"[connections.asia]
provider = "ack"
regions = ["cn-hangzhou"]
access_key_id = "..."
access_key_secret = { env = "ALIBABA_CLOUD_ACCESS_KEY_SECRET" }
"#;

pub const PROVIDER: Provider = Provider::new("ack", "Alibaba Cloud ACK", "node pool", EXAMPLE_CONFIG)
    .actions(&[steering::PAUSE, steering::RESUME, steering::CANCEL]);
