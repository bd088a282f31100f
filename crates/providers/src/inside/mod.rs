//! A cluster's own Kubernetes API: its nodes, and Pixie's Vizier. It is the same at every provider.

mod entry;
mod fault;
mod ground;
mod keyring;
pub(crate) mod nodes;
mod objects;
mod server;
mod viziers;
mod writes;

use std::sync::Arc;

pub(crate) use entry::Entry;
pub(crate) use fault::nonsense;
pub(crate) use keyring::Keyring;
use quarterdeck_core::form::FieldError;
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Reading};
use reqwest::header::HeaderValue;
pub(crate) use server::{Api, ApiServer};

use crate::{Connection, Error, Receipt, SendError, TypedSecrets};

/// One cluster's Kubernetes API, behind the same guards as a provider's.
pub struct Interior<'a> {
    connection: &'a Connection,
    api: Api,
}

/// How much a read of the Viziers asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// The operator, the namespace and our permissions may be as they were last seen.
    Brief,
    Thorough,
}

/// What the API server makes of a change that it is only asked to try.
#[derive(Debug, Default, PartialEq)]
pub struct Rehearsal {
    pub errors: Vec<FieldError>,
    pub warnings: Vec<String>,
}

impl<'a> Interior<'a> {
    pub(crate) fn new(
        connection: &'a Connection,
        server: Arc<ApiServer>,
        authorization: Option<HeaderValue>,
    ) -> Self {
        Self { connection, api: Api::new(server, authorization) }
    }

    /// Every node, as a [`Kind::Kubelet`].
    pub async fn kubelets(&self) -> Result<Vec<Reading>, Error> {
        self.clean(nodes::list(&self.api, Kind::Kubelet).await)
    }

    /// Every Vizier, and the [`Kind::Ground`].
    pub async fn viziers(&self, look: Look) -> Result<Vec<Reading>, Error> {
        self.clean(viziers::list(&self.api, look).await)
    }

    /// Those of these namespaces and Secrets that are not known to be absent. A Secret comes without its values.
    pub async fn objects(&self, ids: &[String]) -> Result<Vec<Reading>, Error> {
        objects::read(&self.api, ids).await.map_err(|error| self.scrub(error))
    }

    /// A dry run of each step, which changes nothing. `cluster` is the read that they were planned from.
    pub async fn rehearse(&self, cluster: &Reading, steps: &[Step]) -> Result<Rehearsal, Error> {
        self.connection.may_write("changes nothing")?;
        let mut rehearsal =
            writes::rehearse(&self.api, cluster, steps).await.map_err(|error| self.scrub(error))?;
        let scrubber = self.api.redactor().scrubber();
        let texts =
            rehearsal.errors.iter_mut().map(|error| &mut error.message).chain(&mut rehearsal.warnings);
        texts.for_each(|text| *text = scrubber.message(text));
        Ok(rehearsal)
    }

    /// Makes one write, at most once, and only if what it changes is still as `cluster` has it.
    pub async fn send(
        &self,
        cluster: &Reading,
        step: &Step,
        secrets: &TypedSecrets,
    ) -> Result<Receipt, SendError> {
        self.connection.may_write("changes nothing").map_err(SendError::Refused)?;
        let mut step = step.clone();
        secrets.fill(&mut step.body, self.api.redactor()).map_err(SendError::Refused)?;
        writes::send(&self.api, cluster, &step)
            .await
            .map_err(|failure| failure.map(|error| self.scrub(error)))
    }

    fn clean(&self, read: Result<Vec<Reading>, Error>) -> Result<Vec<Reading>, Error> {
        let mut readings = read.map_err(|error| self.scrub(error))?;
        self.api.redactor().clusters(&mut readings, &viziers::is_public);
        Ok(readings)
    }

    fn scrub(&self, error: Error) -> Error {
        self.connection.scrub(self.api.redactor().scrubber().error(error))
    }
}
