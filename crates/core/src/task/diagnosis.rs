//! What kind of trouble a failure is, and whether two failures are the same trouble.
//!
//! Providers pass on the errors of the services behind them as prose, so the words decide before the code does.

use std::collections::BTreeSet;

use super::ErrorClass::{self, Capacity, Credential, InvalidInput, Provider, Quota};
use super::{Fault, Task};
use crate::text::fold;

/// The first rule that fits decides. Each of a rule's parts, between `+`, must occur in [`spaced`] text, so
/// a space in one marks the edge of a word.
#[rustfmt::skip]
const RULES: &[(ErrorClass, &[&str])] = &[
    // Throttling speaks of limits too, but passes by itself.
    (Provider, &[" throttl", " rate limit", " flow control ", " too many requests "]),
    (Quota, &[
        " quota + exceed", " quota + reach", " quota + exhaust", " quota + insufficient ", " quota + not enough ",
        " over quota ", " over limit ", " limit exceeded ", " reached the maximum ", " not enough balance ",
        " insufficient balance ", " arrearage ", " квот", " недостаточно средств", "配额", "余额不足", "欠费",
    ]),
    (Capacity, &[
        " no valid host ", " no valid backend ", " not enough hosts ", " no stock ", " out of stock ", " sold out ",
        " insufficient + capacity ", " no capacity ", " out of capacity ", " insufficient resources ",
        " ip not enough ", " no more ip addresses ", " address generation failure ", " no free ip",
        " недостаточно ресурсов", " нет свободных ", " нет доступных ", "库存", "售罄", "资源不足",
    ]),
    (Credential, &[
        " unauthorized ", " not authorized ", " requires authentication ", " authentication failed ", " access denied ",
        " permission denied ", " no permission ", " forbidden ", " invalid access key ", " signature does not match ",
        " invalid credential", " credential + expired ", " token + expired ", " trustee ", " trust + could not ",
        " entity not exist role ", " доступ запрещ", " нет прав", " недостаточно прав", " авторизац", " аутентификац",
        "无权", "没有权限", "权限不足", "未授权",
    ]),
    (InvalidInput, &[
        " invalid ", " not valid ", " malformed ", " bad request ", " validation ", " missing parameter ",
        " not supported ", " unsupported ", " overlap", " already exists ", " flavor + found ", " flavor + too small ",
        " image + found ", " keypair + found ", " key pair + found ", " недопустим", " некорректн", " неверн",
        "无效", "不合法", "不支持", "参数错误",
    ]),
];

impl ErrorClass {
    pub fn title(self) -> &'static str {
        match self {
            Quota => "Quota",
            Credential => "Credential",
            Capacity => "Capacity",
            InvalidInput => "Invalid input",
            Provider => "Provider",
        }
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Quota => "Free some of the account's quota or funds, or have the limit raised, and try again.",
            Credential => "Have an admin check the credential and its roles at the provider, and try again.",
            Capacity => {
                "There is no room for it now. Try another zone, subnet or machine type, or try later."
            }
            InvalidInput => "Correct the value that the provider names. The same request will fail again.",
            Provider => "Try again later. If it lasts, give the provider's support this error and its ids.",
        }
    }
}

impl Fault {
    /// Adds the class, and its next step unless the remedy is already about that class. A fault that is
    /// Quarterdeck's own, such as a conflict, has no class.
    pub fn diagnose(&mut self) {
        let by_code = match self.code.as_str() {
            _ if self.class.is_some() => return,
            "credential" | "forbidden" | "config" => Some(Credential),
            "invalid" | "not_found" => Some(InvalidInput),
            "throttled" | "unreachable" | "provider" => Some(Provider),
            "provider_failed" => None,
            _ => return,
        };
        // A quota comes as a 403 and a lack of stock as a 400. Otherwise a refusal's status is the surer sign.
        let overrides = |class: &ErrorClass| match by_code {
            None => true,
            Some(_) if self.code == "throttled" || self.code == "unreachable" => false,
            Some(_) => matches!(class, Quota | Capacity),
        };
        let class = class_of(&self.message).filter(overrides).or(by_code).unwrap_or(Provider);
        let step = class.next_step();
        self.class = Some(class);
        self.remedy = Some(match self.remedy.take() {
            Some(own) if by_code == Some(class) => own,
            // What a change left undone.
            Some(own) if by_code.is_none() => format!("{step} {own}"),
            _ => step.to_owned(),
        });
    }
}

fn class_of(message: &str) -> Option<ErrorClass> {
    // The kubelet's `cpuCFSQuota` is a setting.
    let text = spaced(message).replace(" cfs quota ", " ");
    let fits = |rule: &&str| rule.split('+').all(|part| text.contains(part));
    RULES.iter().find(|(_, rules)| rules.iter().any(fits)).map(|(class, _)| *class)
}

/// The words in lower case, with one space around each. `OperationDenied.NoStock` is four of them.
fn spaced(message: &str) -> String {
    let letters: Vec<char> = message.chars().collect();
    let mut text = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let is_lower =
            |at: Option<usize>| at.and_then(|at| letters.get(at)).is_some_and(|it| it.is_lowercase());
        if letter.is_uppercase() && (is_lower(at.checked_sub(1)) || is_lower(Some(at + 1))) {
            text.push(' ');
        }
        text.push(if letter.is_alphanumeric() { *letter } else { ' ' });
    }
    format!(" {} ", fold(&text).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A failure without what is particular to one occasion: ids, numbers and the cluster's name.
pub struct Symptom {
    class: Option<ErrorClass>,
    words: BTreeSet<String>,
}

impl Symptom {
    /// `None` if the task has no error. It must have been diagnosed.
    pub fn of(task: &Task) -> Option<Self> {
        let (fault, cluster) = (task.error.as_ref()?, fold(&task.cluster_name));
        let message = fold(&fault.message);
        let words = message.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        let general = |word: &&str| !word.is_empty() && *word != cluster && !word.contains(char::is_numeric);
        // Chinese has no spaces, so its numbers are inside words.
        let words = words.flat_map(|word| word.split(move |c: char| !word.is_ascii() && c.is_numeric()));
        Some(Self { class: fault.class, words: words.filter(general).map(str::to_owned).collect() })
    }

    /// Whether they are of one class, and share two thirds of their words.
    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.words.intersection(&other.words).count();
        self.class == other.class && shared > 0 && 3 * shared >= 2 * self.words.len().max(other.words.len())
    }
}

#[cfg(test)]
mod tests;
