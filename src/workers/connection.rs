//! The connection to one worker, which is asked in order and answers in order.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use futures::channel::oneshot;
use gloo::events::EventListener;
use joblens_report::protocol::{EngineRequest, Event, Message, ReaderRequest, Request};
use joblens_scheduler::CRASHED;
use js_sys::{Array, ArrayBuffer};
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};

use super::program;
use crate::dropped::Snapshot;

/// A reply of the type that its request names, with its attachment.
pub(super) struct Answer<T> {
    pub reply: T,
    pub attachment: JsValue,
}

/// The worker that holds what was read.
pub(super) struct Engine(Connection);

impl Engine {
    pub(super) fn start(on_event: impl Fn(Event, JsValue) + 'static) -> Self {
        Self(Connection::open(Box::new(on_event)))
    }

    /// Sends the request at once, so that requests keep their order however they are awaited.
    pub(super) fn ask<R: EngineRequest>(
        &self,
        request: R,
        attachment: &JsValue,
    ) -> impl Future<Output = Result<Answer<R::Reply>, String>> + use<R> {
        self.0.ask(request, attachment)
    }

    pub(super) fn has_crashed(&self) -> bool {
        self.0.end() == Some(End::Crashed)
    }

    pub(super) fn stop(&self) {
        self.0.stop();
    }
}

/// A worker that reads the file that comes with each request.
pub(super) struct Reader(Connection);

impl Reader {
    pub(super) fn start(on_event: impl Fn(Event, JsValue) + 'static) -> Self {
        Self(Connection::open(Box::new(on_event)))
    }

    /// Sends the request at once. Without a file, the reply says why that cannot be answered.
    pub(super) fn ask<R: ReaderRequest>(
        &self,
        request: R,
        file: Option<Snapshot>,
    ) -> impl Future<Output = Result<Answer<R::Reply>, String>> + use<R> {
        self.0
            .ask(request, &file.map(|file| file.attachment()).into())
    }

    pub(super) fn has_ended(&self) -> bool {
        self.0.end().is_some()
    }

    pub(super) fn stop(&self) {
        self.0.stop();
    }
}

/// Why a worker answers no more.
#[derive(Clone, Copy, PartialEq)]
enum End {
    NotLoaded,
    Crashed,
    Stopped,
}

impl End {
    fn reason(self) -> &'static str {
        match self {
            Self::NotLoaded => {
                "the engine could not be loaded; check the connection and reload the page"
            }
            Self::Crashed => CRASHED,
            Self::Stopped => "it was cancelled",
        }
    }
}

type OnEvent = Box<dyn Fn(Event, JsValue)>;

/// A reply that is still JSON.
type RawAnswer = Result<Answer<String>, String>;

/// Dropping it stops the worker.
struct Connection(Rc<RefCell<Channel>>);

#[derive(Default)]
struct Channel {
    worker: Option<Worker>,
    listeners: Vec<EventListener>,
    /// The messages from before the worker had started.
    unsent: Vec<Array>,
    waiting: VecDeque<oneshot::Sender<RawAnswer>>,
    /// Why an event could not be parsed. The reply that it belongs to fails with this.
    bad_event: Option<String>,
    end: Option<End>,
}

impl Connection {
    fn open(on_event: OnEvent) -> Self {
        let channel = Rc::new(RefCell::new(Channel::default()));
        spawn_local(connect(channel.clone(), on_event));
        Self(channel)
    }

    fn ask<R: Request>(
        &self,
        request: R,
        attachment: &JsValue,
    ) -> impl Future<Output = Result<Answer<R::Reply>, String>> + use<R> {
        let receiver = self
            .0
            .borrow_mut()
            .send(&request.into_message(), attachment);
        async move {
            let Answer { reply, attachment } = match receiver.await {
                Ok(answer) => answer?,
                Err(oneshot::Canceled) => return Err(End::Stopped.reason().into()),
            };
            let reply: Result<R::Reply, String> =
                serde_json::from_str(&reply).map_err(unreadable)?;
            reply.map(|reply| Answer { reply, attachment })
        }
    }

    fn end(&self) -> Option<End> {
        self.0.borrow().end
    }

    fn stop(&self) {
        self.0.borrow_mut().close(End::Stopped);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.stop();
    }
}

fn unreadable(error: serde_json::Error) -> String {
    format!("the worker’s reply could not be read ({error})")
}

/// Starts the worker, and sends it what was asked in the meantime.
async fn connect(shared: Rc<RefCell<Channel>>, on_event: OnEvent) {
    let Ok(worker) = program::start_worker().await else {
        return shared.borrow_mut().close(End::NotLoaded);
    };
    let mut channel = shared.borrow_mut();
    if channel.end.is_some() {
        return worker.terminate();
    }
    let for_messages = shared.clone();
    let on_message = EventListener::new(&worker, "message", move |event| {
        receive(&for_messages, event.unchecked_ref(), &on_event);
    });
    let for_errors = shared.clone();
    let on_error = EventListener::new(&worker, "error", move |_| {
        for_errors.borrow_mut().close(End::Crashed);
    });
    channel.listeners = vec![on_message, on_error];
    channel.worker = Some(worker);
    for message in mem::take(&mut channel.unsent) {
        channel.post(message);
    }
}

fn receive(channel: &RefCell<Channel>, event: &MessageEvent, on_event: &OnEvent) {
    let message: Array = event.data().unchecked_into();
    let json = message.get(0).as_string().unwrap_or_default();
    let attachment = message.get(1);
    let is_event = message.get(2).is_truthy();
    if is_event {
        match serde_json::from_str(&json) {
            Ok(event) => on_event(event, attachment),
            Err(error) => channel.borrow_mut().bad_event = Some(unreadable(error)),
        }
        return;
    }
    let mut channel = channel.borrow_mut();
    let answer = match channel.bad_event.take() {
        Some(reason) => Err(reason),
        None => Ok(Answer {
            reply: json,
            attachment,
        }),
    };
    if let Some(asker) = channel.waiting.pop_front() {
        // The asker may have stopped waiting.
        let _ = asker.send(answer);
    }
}

impl Channel {
    fn send(&mut self, request: &Message, attachment: &JsValue) -> oneshot::Receiver<RawAnswer> {
        let (sender, receiver) = oneshot::channel();
        self.waiting.push_back(sender);
        match self.end {
            Some(end) => self.close(end),
            None => {
                let json = serde_json::to_string(request).unwrap_or_default();
                self.post(Array::of2(&json.into(), attachment));
            }
        }
        receiver
    }

    fn post(&mut self, message: Array) {
        let Some(worker) = &self.worker else {
            return self.unsent.push(message);
        };
        let buffers = message.iter().filter(JsCast::is_instance_of::<ArrayBuffer>);
        let posted = worker.post_message_with_transfer(&message, &buffers.collect::<Array>());
        if posted.is_err() {
            self.close(End::Crashed);
        }
    }

    /// Ends the worker, and fails the requests that wait, the oldest first.
    fn close(&mut self, end: End) {
        let end = *self.end.get_or_insert(end);
        for asker in self.waiting.drain(..) {
            let _ = asker.send(Err(end.reason().into()));
        }
        self.listeners.clear();
        if let Some(worker) = self.worker.take() {
            worker.terminate();
        }
    }
}
