//! The lamp as a user meets it: its pixels on the panel, the mouse, and the tooltip and menu that the panel is given.

use std::collections::HashMap;

use zbus::zvariant::{OwnedValue, Value};

use super::{Desktop, Process, TRAY_HOST};
use crate::{wait_for, wait_until};

const GET_PROPERTY: &str = "org.freedesktop.DBus.Properties.Get";
pub(super) const GREEN: [u8; 3] = [0x22, 0xb3, 0x5e];
const RED: [u8; 3] = [0xe5, 0x38, 0x3b];
const AMBER: [u8; 3] = [0xf9, 0xb1, 0x15];
const BLUE: [u8; 3] = [0x2f, 0x7d, 0xe1];
/// Fewer pixels of a colour than this are the blur at another's edge.
const PATCH: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colours {
    None,
    Green,
    Red,
    GreenAndRed,
    GreenAndAmber,
    GreenAndBlue,
}

#[derive(Debug, Clone)]
pub struct MenuItem {
    id: i32,
    pub label: String,
    pub is_checked: bool,
}

type Node = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);

pub struct Lamp<'a> {
    desktop: &'a Desktop<'a>,
    pub process: Process,
}

impl Desktop<'_> {
    /// Starts the tray and waits until its lamp is on the panel.
    pub fn light_lamp(&self) -> Lamp<'_> {
        let lamp = Lamp { desktop: self, process: self.launch(&[]) };
        wait_until("the lamp", || self.lamp_colours() != Colours::None);
        lamp
    }

    pub fn lamp_colours(&self) -> Colours {
        let has = |colour| self.count_pixels(0..32, 0..32, colour, 32) >= PATCH;
        match (has(GREEN), has(RED), has(AMBER), has(BLUE)) {
            (true, true, ..) => Colours::GreenAndRed,
            (true, _, true, _) => Colours::GreenAndAmber,
            (true, _, _, true) => Colours::GreenAndBlue,
            (true, ..) => Colours::Green,
            (false, true, ..) => Colours::Red,
            (false, false, ..) => Colours::None,
        }
    }

    /// The bus names of the icons in the tray.
    pub fn tray_icons(&self) -> Vec<String> {
        let reply =
            self.call(TRAY_HOST, "/StatusNotifierWatcher", GET_PROPERTY, &(TRAY_HOST, "RegisteredStatusNotifierItems"));
        let items: Vec<String> = reply.unwrap().deserialize::<OwnedValue>().unwrap().try_into().unwrap();
        items.iter().filter_map(|item| item.split('/').next()).map(str::to_owned).collect()
    }
}

impl Lamp<'_> {
    pub fn turns(&self, colours: Colours) {
        wait_until(&format!("the lamp to turn {colours:?}"), || self.desktop.lamp_colours() == colours);
    }

    pub fn click(&self) {
        // Under the pointer the panel would tint the lamp.
        self.desktop.input("mousemove 16 16 click 1 mousemove 640 780");
    }

    /// A right click. It returns when the panel's menu is on the screen.
    pub fn open_menu(&self) {
        let panel_windows = || self.desktop.find_windows("--class", "wrapper|xfce4-panel");
        let before = panel_windows();
        self.desktop.input("mousemove 16 16 click 3");
        wait_until("the menu", || panel_windows() != before);
    }

    fn name(&self) -> String {
        wait_for("the icon on the bus", || self.desktop.tray_icons().pop())
    }

    pub fn tooltip(&self) -> String {
        let property = ("org.kde.StatusNotifierItem", "ToolTip");
        let reply = self.desktop.call(&self.name(), "/StatusNotifierItem", GET_PROPERTY, &property).unwrap();
        let Value::Structure(tooltip) = reply.deserialize().unwrap() else { panic!("the tooltip is not a structure") };
        tooltip.fields()[3].downcast_ref().unwrap()
    }

    pub fn tooltip_says(&self, words: &str) {
        wait_until(&format!("the tooltip to say {words:?}"), || self.tooltip().contains(words));
    }

    /// Every item, those of submenus included.
    pub fn menu(&self) -> Vec<MenuItem> {
        let everything = (0, -1, Vec::<&str>::new());
        let reply = self.desktop.call(&self.name(), "/MenuBar", "com.canonical.dbusmenu.GetLayout", &everything);
        let (_revision, root): (u32, Node) = reply.unwrap().deserialize().unwrap();
        flattened(root)
    }

    pub fn item(&self, start: &str) -> MenuItem {
        wait_for(&format!("the menu item {start:?}"), || {
            self.menu().into_iter().find(|item| item.label.starts_with(start))
        })
    }

    /// Sends what the panel sends for a click on the item. If the menu was replaced meanwhile, it looks again.
    pub fn choose(&self, start: &str) {
        self.choose_item(|| self.item(start));
    }

    /// The menu may be built anew between finding an item and choosing it, so both are tried again.
    pub fn choose_item(&self, find: impl Fn() -> MenuItem) {
        wait_for("the menu to take the choice", || {
            let click = (find().id, "clicked", Value::from(0), 0u32);
            self.desktop.call(&self.name(), "/MenuBar", "com.canonical.dbusmenu.Event", &click)
        });
    }
}

fn flattened((id, properties, children): Node) -> Vec<MenuItem> {
    let label = properties.get("label").map(|label| label.downcast_ref::<String>().unwrap());
    let is_checked = properties.get("toggle-state").is_some_and(|state| state.downcast_ref() == Ok(1));
    let own = label.map(|label| MenuItem { id, label, is_checked });
    own.into_iter().chain(children.into_iter().flat_map(|child| flattened(child.try_into().unwrap()))).collect()
}
