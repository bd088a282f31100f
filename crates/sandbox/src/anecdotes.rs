//! What gives the invented past something to search for: failures, and the people who asked for changes.

use fastrand::Rng;

use crate::invent::{self, DAY, pick};
use crate::provider::{Asker, PastEvent};

/// Of quotas, credentials, capacity, input, and the provider itself.
const FAILURES: [[&str; 4]; 5] = [
    [
        "Quota exceeded for ram: Requested 16384, but already used 503808 of 512000 ram",
        "VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota",
        "Превышена квота на процессоры в проекте: запрошено 8, доступно 2",
        "实例数量超出配额，请提交工单申请提升配额",
    ],
    [
        "Unauthorized: The request you have made requires authentication. (HTTP 401)",
        "Forbidden: Policy doesn't allow os_compute_api:servers:create to be performed. (HTTP 403)",
        "Доступ запрещён: срок действия токена истёк",
        "没有权限执行此操作，请检查访问密钥",
    ],
    [
        "No valid host was found. There are not enough hosts available.",
        "No more IP addresses available on network {id}.",
        "Недостаточно ресурсов в зоне доступности, выберите другую зону",
        "该可用区的实例规格库存不足",
    ],
    [
        "Invalid flavor: Flavor's disk is too small for requested image {id}. (HTTP 400)",
        "Invalid key_name provided. (HTTP 400)",
        "Некорректное значение параметра volume_type",
        "参数无效：指定的镜像不支持该实例规格",
    ],
    [
        "Timed out after 60 minutes waiting for a node to join the cluster",
        "Build of instance {id} aborted: Unexpected API Error. (HTTP 500)",
        "Внутренняя ошибка сервиса, повторите попытку позже",
        "服务内部错误，请稍后重试",
    ],
];

/// How many days before the latest change each kind of failure struck several clusters at once.
pub const BURSTS: [i64; FAILURES.len()] = [3, 11, 26, 47, 75];

pub fn failure(rng: &mut Rng) -> String {
    let class = pick(rng, FAILURES);
    pick(rng, class).replace("{id}", &invent::uuid(rng).to_string())
}

/// The words that all of a burst's failures have. The first is in Chinese and the second in Russian.
pub fn burst_failure(burst: usize) -> String {
    FAILURES[burst][[3, 2, 0, 1, 0][burst]].to_owned()
}

/// Says of one change in five that it was made in the console, and gives those and the failures a request id.
pub fn embellish(rng: &mut Rng, now_ms: i64, event: PastEvent) -> PastEvent {
    let age = now_ms - event.started_at_ms;
    let asker = (age > 2 * DAY && rng.u8(..5) == 0).then(|| Asker {
        // Someone who has left.
        name: if age > 120 * DAY {
            "grigory"
        } else {
            pick(rng, ["amara", "Ольга", "wei.zhang", "deploy-bot"])
        },
        ticket: rng.bool().then(|| format!("OPS-{}", 9999 - (age / DAY).min(500) * 15 - rng.i64(0..15))),
        reason: rng.bool().then(|| {
            pick(rng, ["Room for the sale", "Cutting costs", "Нагрузочное тестирование", "为促销活动扩容"])
        }),
    });
    let request_id = (asker.is_some() || event.error.is_some()).then(|| format!("req-{}", invent::uuid(rng)));
    PastEvent { asker, request_id, ..event }
}
