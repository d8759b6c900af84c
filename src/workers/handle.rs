//! One worker, asked in order and answering in order.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures::channel::oneshot;
use gloo::events::EventListener;
use joblens_report::protocol::{Reply, Request};
use js_sys::{Array, ArrayBuffer};
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};

pub(super) const CRASHED: &str = "the worker stopped, most likely for lack of memory; drop fewer files at once, or use the command line";
const NOT_LOADED: &str = "the engine could not be loaded; check the connection and reload the page";

/// A reply with its attachment.
pub(crate) type Answer = Result<(Reply, JsValue), String>;

#[derive(Default)]
struct Inner {
    worker: Option<(Worker, [EventListener; 2])>,
    /// Messages from before the worker had started.
    unsent: Vec<Array>,
    waiting: VecDeque<oneshot::Sender<Answer>>,
    death: Option<&'static str>,
}

pub(super) struct Handle(Rc<RefCell<Inner>>);

impl Handle {
    /// `on_news` takes the replies that another follows.
    pub(super) fn spawn(on_news: impl Fn(Reply, JsValue) + 'static) -> Self {
        let inner = Rc::new(RefCell::new(Inner::default()));
        let shared = inner.clone();
        spawn_local(async move {
            let Ok(worker) = super::program::start_worker().await else {
                return shared.borrow_mut().die(NOT_LOADED);
            };
            let (for_messages, for_errors) = (shared.clone(), shared.clone());
            let on_message = EventListener::new(&worker, "message", move |event| {
                let message: Array = event
                    .unchecked_ref::<MessageEvent>()
                    .data()
                    .unchecked_into();
                let answer =
                    match serde_json::from_str(&message.get(0).as_string().unwrap_or_default()) {
                        Ok(
                            news @ (Reply::Progress(_)
                            | Reply::Searched(_)
                            | Reply::Chunk
                            | Reply::Rows(_)),
                        ) => {
                            return on_news(news, message.get(1));
                        }
                        Ok(Reply::Failed(reason)) => Err(reason),
                        Ok(reply) => Ok((reply, message.get(1))),
                        Err(error) => Err(error.to_string()),
                    };
                if let Some(asker) = for_messages.borrow_mut().waiting.pop_front() {
                    let _ = asker.send(answer);
                }
            });
            let on_error = EventListener::new(&worker, "error", move |_| {
                for_errors.borrow_mut().die(CRASHED)
            });
            let mut inner = shared.borrow_mut();
            inner.worker = Some((worker, [on_message, on_error]));
            match inner.death {
                Some(death) => inner.die(death),
                None => std::mem::take(&mut inner.unsent)
                    .into_iter()
                    .for_each(|message| inner.post(message)),
            }
        });
        Self(inner)
    }

    /// Sends at once, whenever the answer is awaited.
    pub(super) fn ask(
        &self,
        request: &Request,
        attachment: JsValue,
    ) -> impl Future<Output = Answer> + use<> {
        let ((sender, receiver), shared) = (oneshot::channel(), self.0.clone());
        let mut inner = self.0.borrow_mut();
        if inner.death.is_none() {
            inner.waiting.push_back(sender);
            inner.post(Array::of2(
                &serde_json::to_string(request).unwrap_or_default().into(),
                &attachment,
            ));
        }
        async move {
            receiver
                .await
                .unwrap_or_else(|_| Err(shared.borrow().death.unwrap_or(CRASHED).into()))
        }
    }

    pub(super) fn stop(&self) {
        self.0.borrow_mut().die("it was cancelled");
    }

    pub(super) fn has_crashed(&self) -> bool {
        self.0.borrow().death == Some(CRASHED)
    }

    pub(super) fn is_dead(&self) -> bool {
        self.0.borrow().death.is_some()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Inner {
    fn post(&mut self, message: Array) {
        let Some((worker, _)) = &self.worker else {
            return self.unsent.push(message);
        };
        let transfer: Array = message
            .iter()
            .filter(JsCast::is_instance_of::<ArrayBuffer>)
            .collect();
        if worker
            .post_message_with_transfer(&message, &transfer)
            .is_err()
        {
            self.die(CRASHED);
        }
    }

    fn die(&mut self, reason: &'static str) {
        self.death.get_or_insert(reason);
        self.waiting.clear();
        if let Some((worker, _listeners)) = self.worker.take() {
            worker.terminate();
        }
    }
}
