//! Tells an adapter whether the current thread is an executor's or a blocking caller's own.

use std::cell::Cell;

thread_local! {
    static MAY_BLOCK: Cell<bool> = const { Cell::new(false) };
}

/// Whether the current thread is inside [`block_on`], and so has nothing else to do.
///
/// An adapter may then sync a file in place. Otherwise it must hand such work to another thread.
pub fn may_block() -> bool {
    MAY_BLOCK.get()
}

/// Runs a future on the current thread, with no executor.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            MAY_BLOCK.set(self.0);
        }
    }

    let _restore = Restore(MAY_BLOCK.replace(true));
    futures_lite::future::block_on(future)
}
