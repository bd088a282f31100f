use super::*;
use crate::task::Origin;
use crate::time::Time;

fn diagnosed(mut fault: Fault) -> Fault {
    fault.diagnose();
    fault
}

#[test]
fn the_words_of_a_failure_give_its_class() {
    let cases = [
        (Quota, "Quota exceeded for ram: Requested 16384, but already used 503808 of 512000 ram"),
        (Quota, "VolumeSizeExceedsAvailableQuota: the volume is too large"),
        (Quota, "OverQuotaClient: resources.port: floatingip"),
        (Quota, "QuotaExceed.ElasticQuota"),
        (Quota, "InvalidAccountStatus.NotEnoughBalance"),
        (Quota, "ПРЕВЫШЕНА КВОТА на ядра"),
        (Quota, "实例配额不足"),
        (Capacity, "ResourceInError: No valid host was found."),
        (Capacity, "OperationDenied.NoStock"),
        (Capacity, "InvalidVSwitchId.IpNotEnough"),
        (Capacity, "该可用区库存不足"),
        (Credential, "Failed to create trustee or trust"),
        (Credential, "Forbidden.RAM: User not authorized"),
        (Credential, "InvalidAccessKeyId.NotFound"),
        (InvalidInput, "Flavor m1.huge could not be found."),
        (InvalidInput, "InvalidParameter: cpuCFSQuotaPeriod exceeds 1s"),
        (InvalidInput, "Некорректный CIDR"),
        (Provider, "Throttling.User: request limit exceeded"),
        (Provider, "Stack quota-test timed out"),
        (Provider, "the cache was invalidated"),
        (Provider, ""),
    ];
    for (class, message) in cases {
        let fault = diagnosed(Fault::new("provider_failed", message));
        assert_eq!(
            (fault.class, fault.remedy.as_deref()),
            (Some(class), Some(class.next_step())),
            "{message}"
        );
    }
}

#[test]
fn a_refusal_keeps_its_own_remedy_unless_its_status_misleads() {
    let cases = [
        ("forbidden", "Resource limit exceeded: clusters per project, 3", Some(Quota), Quota.next_step()),
        ("invalid", "OperationDenied.NoStock", Some(Capacity), Capacity.next_step()),
        ("forbidden", "Policy does not allow it: invalid role", Some(Credential), "own"),
        ("invalid", "The token field is forbidden here", Some(InvalidInput), "own"),
        ("throttled", "API quota exceeded", Some(Provider), "own"),
        ("conflict", "Someone else changed the quota, which is exceeded", None, "own"),
    ];
    for (code, message, class, remedy) in cases {
        let fault = diagnosed(diagnosed(Fault::new(code, message).with_remedy("own")));
        assert_eq!((fault.class, fault.remedy.as_deref()), (class, Some(remedy)), "{message}");
    }
}

#[test]
fn failures_are_alike_in_spite_of_their_ids_numbers_and_names() {
    let symptom = |cluster: &str, message: &str| {
        let task = Task::new("t".into(), Origin::Provider, "fleet.scale", String::new(), Time::default());
        let error = Some(diagnosed(Fault::new("provider_failed", message)));
        Symptom::of(&Task { cluster_name: cluster.into(), error, ..task }).unwrap()
    };
    let cases = [
        ("Web: stack 7f3a-11 timed out after 60s", "Shop: stack 99be-02 timed out after 90s", true),
        ("gpu: No valid host was found", "default-worker: No valid host was found", true),
        ("配额不足：需要8核，剩余2核", "配额不足：需要64核，剩余0核", true),
        ("Stack timed out", "Drain of the node timed out on a disruption budget", false),
        ("Quota exceeded for cores", "Timeout exceeded for cores", false),
        ("500", "502", false),
    ];
    for (one, other, alike) in cases {
        assert_eq!(symptom("web", one).is_like(&symptom("shop", other)), alike, "{one}");
    }
}
