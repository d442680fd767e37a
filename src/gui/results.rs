//! Answers that are worked out off the UI thread, and kept by their question.

use std::any::{Any, TypeId};
use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::sync::Arc;

use eframe::egui::Context;

use super::job::Job;
use eventlens::Progress;
use eventlens::Result;

/// A question holds all that its answer depends on, so equal questions have one answer.
pub(crate) trait Question: Clone + PartialEq + Send + 'static {
    type Answer: Send + Sync + 'static;

    /// How many answers of this kind are kept after no view wants them.
    const KEPT: usize = 16;

    fn answer(self, progress: &Progress) -> Result<Self::Answer>;
}

/// How things stand with a question.
pub(crate) enum Status<T> {
    Working,
    /// The user chose not to wait.
    Declined,
    Ready(Result<Arc<T>>),
}

enum Work<T> {
    Running(Job<T>),
    Declined,
    Done(Result<Arc<T>>),
}

struct Slot<Q: Question> {
    question: Q,
    work: Work<Q::Answer>,
    /// The last frame in which it was asked.
    asked: u64,
}

pub(crate) struct Results {
    ctx: Context,
    /// A `Vec<Slot<Q>>` for each kind of question, with the latest last. Views only read the session,
    /// so asking must work through a shared reference.
    shelves: RefCell<HashMap<TypeId, Box<dyn Any>>>,
}

impl Results {
    pub fn new(ctx: &Context) -> Self {
        Self { ctx: ctx.clone(), shelves: RefCell::default() }
    }

    fn shelf<Q: Question>(&self) -> RefMut<'_, Vec<Slot<Q>>> {
        RefMut::map(self.shelves.borrow_mut(), |shelves| {
            let shelf = shelves.entry(TypeId::of::<Q>()).or_insert_with(|| Box::new(Vec::<Slot<Q>>::new()));
            shelf.downcast_mut().expect("a shelf is filed under its own type")
        })
    }

    /// Starts on a question, unless it has been asked before. Work on others of its kind that no
    /// view asks for any longer is cancelled.
    pub fn status<Q: Question>(&self, question: &Q) -> Status<Q::Answer> {
        let now = self.ctx.cumulative_frame_nr();
        let mut shelf = self.shelf::<Q>();
        let mut work = match shelf.iter().position(|slot| slot.question == *question) {
            Some(place) => shelf.remove(place).work,
            None => {
                let question = question.clone();
                Work::Running(Job::spawn(&self.ctx, move |progress| question.answer(progress)))
            }
        };
        if let Work::Running(job) = &work
            && let Some(result) = job.poll()
        {
            work = Work::Done(result.map(Arc::new));
        }
        let status = match &work {
            Work::Running(_) => Status::Working,
            Work::Declined => Status::Declined,
            Work::Done(result) => Status::Ready(result.clone()),
        };
        // A view that is drawn later may yet ask in this frame, so the last frame counts too.
        let is_wanted = |slot: &Slot<Q>| slot.asked + 1 >= now;
        shelf.retain(|slot| is_wanted(slot) || matches!(slot.work, Work::Done(_)));
        let unwanted = shelf.iter().filter(|slot| !is_wanted(slot)).count();
        shelf.drain(..unwanted.saturating_sub(Q::KEPT));
        shelf.push(Slot { question: question.clone(), work, asked: now });
        status
    }

    /// The answer, or `None` while there is none.
    pub fn get<Q: Question>(&self, question: &Q) -> Option<Result<Arc<Q::Answer>>> {
        match self.status(question) {
            Status::Ready(result) => Some(result),
            Status::Working | Status::Declined => None,
        }
    }

    /// Cancels the work on a question, and does not start it again while it is asked.
    pub fn decline<Q: Question>(&self, question: &Q) {
        let mut shelf = self.shelf::<Q>();
        shelf.iter_mut().filter(|slot| slot.question == *question).for_each(|slot| slot.work = Work::Declined);
    }

    /// Forgets every question of a kind that has no answer yet, whether it was under way or declined.
    pub fn forget_unanswered<Q: Question>(&self) {
        self.shelf::<Q>().retain(|slot| matches!(slot.work, Work::Done(_)));
    }

    pub fn clear(&mut self) {
        self.shelves.get_mut().clear();
    }
}
