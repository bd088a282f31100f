//! The form. Defaults are those of ACK's page on customising a node pool's kubelet.

use super::super::controls::{COUNT, WORDS, rows};
use super::super::nodes;
use super::{ROOT, is_before};
use crate::facts::Facts;
use crate::form::{Control, Field, with_current};

/// ACK's own default is 10, which is every node of a small pool.
pub const AT_ONCE: i64 = 1;

const SHORT: Control = Control::Text { max_len: 64 };
const PERCENT: Control = Control::Integer { min: 0, max: 100 };

pub fn all(facts: &Facts) -> Vec<Field> {
    let groups =
        [pods(), eviction(), images_and_logs(facts), rates(), placement(), access(facts), rollout(facts)];
    with_current(groups.into_iter().flatten().map(with_its_key), facts)
}

/// Kubernetes' documentation, and people who have read it, know a setting by its key.
fn with_its_key(field: Field) -> Field {
    let Some(key) = field.path.strip_prefix(&format!("{ROOT}/")).map(|key| key.replace('/', ".")) else {
        return field;
    };
    let help = if field.help.is_empty() { key } else { format!("{key}. {}", field.help) };
    Field { help, ..field }
}

fn key(key: &str, label: &str, control: Control) -> Field {
    Field::new(&format!("{ROOT}/{key}"), label, control)
}

fn since_1_30(field: Field, facts: &Facts) -> Field {
    if is_before(facts, 30) { field.fixed("This needs Kubernetes 1.30 or later.") } else { field }
}

fn pods() -> Vec<Field> {
    let evicts = "Reserving more leaves less for pods, and can evict some.";
    vec![
        key("maxPods", "Most pods on a node", COUNT)
            .heading("Pods and reservations")
            .help("Raising it adds no pod addresses. ACK's default depends on the machine and the network."),
        key("podPidsLimit", "Most processes in a pod", Control::at_least(-1))
            .help("-1 is no limit.")
            .fallback(16384),
        key("kubeReserved", "Kubernetes reservations", Control::Map)
            .help("Kept for kubelet and the runtime: cpu, memory, ephemeral-storage or pid, such as memory = 1Gi. ACK computes what is not set.")
            .disruptive(evicts),
        key("systemReserved", "System reservations", Control::Map)
            .help("The same, for the operating system.")
            .disruptive(evicts),
    ]
}

fn eviction() -> Vec<Field> {
    let evicts = "Eviction thresholds change, and a node that is past one evicts pods.";
    vec![
        key("evictionHard", "Hard thresholds", Control::Map)
            .heading("Eviction")
            .help("A signal, and a quantity or percentage. ACK's defaults are memory.available = 300Mi, imagefs.available = 15%, nodefs.available = 10% and nodefs.inodesFree = 5%.")
            .disruptive(evicts),
        key("evictionSoft", "Soft thresholds", Control::Map)
            .help("The same, but pods are evicted only after a grace period.")
            .disruptive(evicts),
        key("evictionSoftGracePeriod", "Grace periods", Control::Map)
            .help("One for each soft threshold, such as memory.available = 1m30s."),
    ]
}

fn images_and_logs(facts: &Facts) -> Vec<Field> {
    let containerd = |field: Field| match facts.current("/kubernetes_config/runtime") == "docker" {
        true => field.fixed("This applies only to containerd, and the pool runs Docker."),
        false => field,
    };
    vec![
        key("imageGCHighThresholdPercent", "Remove images above (% of disk)", PERCENT)
            .heading("Images and logs")
            .fallback(85),
        key("imageGCLowThresholdPercent", "Remove images down to (% of disk)", PERCENT).fallback(80),
        key("serializeImagePulls", "Pull one image at a time", Control::Boolean).fallback(false),
        containerd(key("containerLogMaxFiles", "Log files for each container", COUNT).fallback(10)),
        containerd(key("containerLogMaxSize", "Size of a log file", SHORT).fallback("100Mi")),
        since_1_30(key("containerLogMaxWorkers", "Log rotation workers", COUNT).fallback(1), facts),
        since_1_30(key("containerLogMonitorInterval", "Log check interval", SHORT).fallback("10s"), facts),
    ]
}

fn rates() -> Vec<Field> {
    vec![
        key("registryPullQPS", "Image pulls a second", COUNT).heading("Request rates").fallback(5),
        key("registryBurst", "Image pulls in a burst", COUNT).fallback(10),
        key("eventRecordQPS", "Events a second", COUNT).fallback(5),
        key("eventBurst", "Events in a burst", COUNT).fallback(10),
        key("kubeAPIQPS", "API calls a second", COUNT).fallback(5),
        key("kubeAPIBurst", "API calls in a burst", COUNT).fallback(10),
    ]
}

fn placement() -> Vec<Field> {
    let reservation = vec![
        Field::new("/numaNode", "NUMA node", COUNT).required(),
        Field::new("/limits/memory", "Memory", SHORT).required(),
        Field::new("/limits/hugepages-2Mi", "2 MiB pages", SHORT).api_only(),
        Field::new("/limits/hugepages-1Gi", "1 GiB pages", SHORT).api_only(),
    ];
    let topologies = ["none", "best-effort", "restricted", "single-numa-node"];
    let fields = [
        key("cpuManagerPolicy", "CPU manager policy", Control::one_of(&["none", "static"]))
            .heading("CPU and memory placement")
            .fallback("none"),
        key("cpuCFSQuota", "Enforce CPU limits", Control::Boolean).fallback(true),
        key("cpuCFSQuotaPeriod", "CPU quota period", SHORT)
            .help("Any other than the default needs the feature gate CustomCPUCFSQuotaPeriod.")
            .fallback("100ms"),
        key("topologyManagerPolicy", "Topology manager policy", Control::one_of(&topologies))
            .fallback("none"),
        key("memoryManagerPolicy", "Memory manager policy", Control::one_of(&["None", "Static"]))
            .help("Static needs the feature gate MemoryManager, and reserved memory.")
            .fallback("None"),
        key("reservedMemory", "Reserved memory", rows("reservation", reservation))
            .help("It must add up to the memory of both reservations plus the hard threshold."),
    ];
    fields.map(Field::advanced).into()
}

fn access(facts: &Facts) -> Vec<Field> {
    let bootstrap = key("serverTLSBootstrap", "Request serving certificates", Control::Boolean)
        .help("Needs the feature gate RotateKubeletServerCertificate, and up to 1.33 a support ticket.");
    let fields = [
        key("featureGates", "Feature gates", Control::Flags).heading("Features and access"),
        key("allowedUnsafeSysctls", "Unsafe sysctls that pods may set", WORDS)
            .help("Such as net.core.somaxconn or kernel.msg*."),
        key("readOnlyPort", "Read-only port", Control::Integer { min: 0, max: 65535 })
            .help("0 closes it.")
            .fallback(if is_before(facts, 26) { 10255 } else { 0 }),
        since_1_30(bootstrap, facts),
        key("clusterDNS", "DNS servers for pods", WORDS).help("IP addresses."),
        key("tracing/endpoint", "Tracing collector", Control::Text { max_len: 255 })
            .help("Such as localhost:4317."),
        key("tracing/samplingRatePerMillion", "Spans traced in a million", COUNT),
    ];
    fields.map(Field::advanced).into()
}

fn rollout(facts: &Facts) -> Vec<Field> {
    let fields = [
        Field::new(
            "/rolling_policy/max_parallelism",
            "Nodes at a time",
            Control::Integer { min: 1, max: 10 },
        )
        .heading("Rollout")
        .initial(AT_ONCE),
        Field::new("/rolling_policy/max_failed_nodes", "Nodes that may fail", COUNT)
            .help("One more than this stops the rollout.")
            .initial(0),
        Field::new("/node_names", "Only these nodes", nodes::by_name(facts)).help("None chosen means all."),
        Field::new("/again", "Roll out even if nothing differs", Control::Boolean)
            .help("For nodes that an earlier rollout did not reach.")
            .initial(false),
    ];
    fields.map(Field::option).into()
}
