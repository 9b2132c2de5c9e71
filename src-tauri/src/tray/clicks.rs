//! Which events of the icon switch the lamp.

use std::sync::atomic::{AtomicBool, Ordering};

use tauri::tray::{MouseButton, MouseButtonState, TrayIconEvent};

#[derive(Default)]
pub struct ClickFilter {
    is_in_double_click: AtomicBool,
}

impl ClickFilter {
    /// GNOME opens the menu on a left click, so the middle button switches too. Windows reports both halves of a double
    /// click as clicks, which would pause and at once resume.
    pub fn switches(&self, event: &TrayIconEvent) -> bool {
        use MouseButton::{Left, Middle};
        match event {
            TrayIconEvent::DoubleClick { button: Left | Middle, .. } => {
                self.is_in_double_click.store(true, Ordering::SeqCst);
                false
            }
            TrayIconEvent::Click { button: Left | Middle, button_state: MouseButtonState::Up, .. } => {
                !self.is_in_double_click.swap(false, Ordering::SeqCst)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_click_switches_once() {
        let (id, position, rect, button) =
            (|| "lamp".into(), (0.0, 0.0).into(), tauri::Rect::default(), MouseButton::Left);
        let up = || TrayIconEvent::Click { id: id(), position, rect, button, button_state: MouseButtonState::Up };
        let (filter, events) = (
            ClickFilter::default(),
            [up(), TrayIconEvent::DoubleClick { id: id(), position, rect, button }, up(), up()],
        );
        assert_eq!(events.map(|event| filter.switches(&event)), [true, false, false, true]);
    }
}
