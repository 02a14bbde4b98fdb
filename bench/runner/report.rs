//! Tables and goals, for the terminal and for the docs.

/// A row of cells, from anything that can be displayed.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;

#[derive(Default)]
pub struct Report {
    pub tables: Vec<Table>,
    pub goals: Vec<Goal>,
}

pub struct Table {
    /// Names its place in the docs.
    pub id: String,
    pub title: String,
    /// The headings come first.
    pub rows: Vec<Vec<String>>,
}

pub struct Goal {
    figure: String,
    measured: String,
    wanted: String,
    pub met: bool,
}

impl Report {
    pub fn goal(&mut self, figure: impl Into<String>, measured: impl ToString, wanted: impl Into<String>, met: bool) {
        self.goals.push(Goal { figure: figure.into(), measured: measured.to_string(), wanted: wanted.into(), met });
    }

    pub fn print(&self) {
        self.tables.iter().for_each(Table::print);
        if self.goals.is_empty() {
            return;
        }
        let goals =
            self.goals.iter().map(|it| row![it.figure, it.measured, it.wanted, if it.met { "ok" } else { "SHORT" }]);
        let rows = [row!["Figure", "Measured", "Goal", ""]].into_iter().chain(goals).collect();
        Table { id: String::new(), title: "Summary".into(), rows }.print();
        println!("\n{} of {} goals met", self.goals.iter().filter(|goal| goal.met).count(), self.goals.len());
    }
}

impl Table {
    fn print(&self) {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        println!("\n{}", self.title);
        for row in &self.rows {
            let cells = row.iter().enumerate().map(|(column, cell)| match column {
                0 => format!("  {cell:0$}", width(column)),
                _ => format!("  {cell:>0$}", width(column)),
            });
            println!("{}", cells.collect::<String>().trim_end());
        }
    }

    pub fn markdown(&self) -> String {
        let mut lines: Vec<String> = self.rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        lines.insert(1, format!("|---|{}\n", "--:|".repeat(self.rows[0].len() - 1)));
        lines.concat()
    }
}
