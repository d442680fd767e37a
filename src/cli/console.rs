//! The console that Windows gives to every program with a command line.
//!
//! A program that declared itself windowed would get none, but shells would then neither wait for its
//! commands nor see their exit status.

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetConsoleProcessList(processes: *mut u32, room: u32) -> u32;
    safe fn FreeConsole() -> i32;
}

/// Closes the console if it was opened for this program alone, as by a double click.
pub(super) fn close_if_ours() {
    let mut first = 0;
    // SAFETY: there is room for one id, and no more are written than there is room for.
    if unsafe { GetConsoleProcessList(&mut first, 1) } == 1 {
        FreeConsole();
    }
}
